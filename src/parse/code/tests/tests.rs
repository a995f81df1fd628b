//! Which tests are found in each language that has a grammar, and which of them run.

use super::states;

#[test]
fn every_form_of_declaration_is_a_test() {
    let text = "it('a', f); test.concurrent(\"b\", f); it.each<[number]>([[1]])('c', f)
            test.each`x | y`(`d`, f); it(row.name, () => {}); Deno.test('e', f)
            const dbTest = test.extend({}); dbTest('f', f)
            // it('no', f)
            x = \"it('no', f)\"; /re/.test('no', 1); test.step('no', f); test.beforeEach(() => {})";
    assert_eq!(
        states("cart.test.ts", text),
        "a=Live b=Live c=Live d=Live row.name=Live e=Live f=Live"
    );
}

#[test]
fn skips_come_from_the_test_its_suite_or_its_first_line() {
    let text = "it.skip('a', f); xit('b', f); it.todo('c'); test('d', { skip: 'later' }, f)
            test.describe.skip('s', () => { describe('t', () => { it('e', f) }) })
            test('f', async ({ page }) => { test.skip(true, 'later'); go() })
            it('g', function () { this.skip() }); it('h', () => { return; go() }); it('i', f)";
    let expected = "abcdefgh".chars().map(|name| format!("{name}=Skipped "));
    assert_eq!(states("cart.test.ts", text), expected.collect::<String>() + "i=Live");
}

#[test]
fn a_condition_is_no_skip() {
    let text = "it.skipIf(ci)('a', f); (up ? it : it.skip)('b', f); it('c', { skip: !up }, f)
            const online = up ? describe : describe.skip; online('s', () => { it('d', f) })
            test('e', () => { test.skip(isMobile, 'why') }); test('f', () => { if (x) { test.skip() } })";
    let expected = "abcdef".chars().map(|name| format!("{name}=Conditional"));
    assert_eq!(states("cart.test.ts", text), expected.collect::<Vec<_>>().join(" "));
}

#[test]
fn focus_silences_the_rest() {
    let text = "it('a', f); describe.only('s', () => { it('b', f) }); fit('c', f); xit('d', f)";
    assert_eq!(states("cart.test.ts", text), "a=Silenced b=Live c=Live d=Skipped");
}

#[test]
fn markers_reach_functions_and_classes() {
    let text = r#"
@pytest.mark.parametrize("n", [
    pytest.param(1, marks=pytest.mark.skip),
])
async def test_a(n):
    def test_inner(): pass
    text = """
def test_no(): pass
"""
@pytest.fixture
def test_client(): pass
@unittest.skip("later")
class TestCart:
    def test_b(self): pass
@pytest.mark.skipif(WINDOWS, reason="paths")
def test_c(): pass
def test_d():
    """Adds."""
    pytest.skip("later")
def test_e():
    if offline:
        pytest.skip("network")
@pytest.mark.xfail(reason="broken")
def test_f(): pass
"#;
    assert_eq!(
        states("test_cart.py", text),
        "test_a=Live test_b=Skipped test_c=Conditional test_d=Skipped test_e=Conditional test_f=Skipped"
    );
}

#[test]
fn a_module_can_be_skipped_whole() {
    for (head, state) in [
        ("pytestmark = [pytest.mark.slow, pytest.mark.skip]", "Skipped"),
        ("pytest.skip('later', allow_module_level=True)", "Skipped"),
        ("if old:\n    pytest.skip('old', allow_module_level=True)", "Conditional"),
        ("np = pytest.importorskip('numpy')", "Conditional"),
        ("pytestmark = pytest.mark.asyncio", "Live"),
    ] {
        let text = format!("{head}\ndef test_a(): pass");
        assert_eq!(states("test_a.py", &text), format!("test_a={state}"), "{head}");
    }
}

#[test]
fn only_a_skip_that_comes_first_is_certain() {
    let text = r#"
            package a
            func TestMain(m *testing.M) {}
            func Testify() {}
            func TestA(t *testing.T) { s := `func TestNo(t *testing.T) {}` }
            func TestB(t *testing.T) {
                t.Parallel()
                t.Skip("later")
            }
            func TestC(t *testing.T) { if testing.Short() { t.Skip() } }
            func (s *Suite) TestD() { s.T().Skip() }"#;
    assert_eq!(
        states("a_test.go", text),
        "TestA=Live TestB=Skipped TestC=Conditional TestD=Skipped"
    );
    assert_eq!(
        states("a_test.go", "//go:build ignore\npackage a\nfunc TestA(t *T) {}"),
        "TestA=Skipped"
    );
}
#[test]
fn annotations_reach_methods_and_classes() {
    let text = r#"
            @SpringBootTest(classes = {App.class})
            class CartTest {
                @Mock Store store;
                @Test @DisplayName("@Disabled") void a() {}
                @Disabled("later") @ParameterizedTest @ValueSource(ints = {1}) void b(int n) {}
                @org.junit.Test @EnabledOnOs(LINUX) public void c() {}
                @Nested @Disabled class Old { @Test void d() {} }
                @Test(enabled = false) void e() {}
                @Test void f() throws Exception { Assumptions.assumeTrue(false); }
                /* @Test */ void helper() {}
            }"#;
    assert_eq!(
        states("CartTest.java", text),
        "a=Live b=Skipped c=Conditional d=Skipped e=Skipped f=Skipped"
    );
}
#[test]
fn attributes_reach_functions_and_modules() {
    let text = r##"
            #[cfg(test)]
            mod tests {
                #[test] fn a() { let _ = r#"#[test] fn no() {}"#; }
                #[tokio::test(flavor = "multi_thread")] pub(crate) async fn b() {}
                #[ignore = "slow"] #[rstest] #[case(1)] fn c() {}
                #[test] #[cfg_attr(windows, ignore)] fn d() {}
                // #[test]
                #[inline] fn helper() {}
            }
            #[cfg(any())] mod old { #[test] fn e() {} }
            #[test] fn f() {}"##;
    assert_eq!(
        states("src/lib.rs", text),
        "a=Live b=Live c=Skipped d=Conditional e=Skipped f=Live"
    );
}
