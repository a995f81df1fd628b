//! Finding tests, and their assertions.

use super::tests_in;

fn names(path: &str, text: &str) -> Vec<String> {
    tests_in(path, text)
        .unwrap()
        .into_iter()
        .map(|it| format!("{} {:?}", it.name, it.lines))
        .collect()
}

/// Puts each body in the place of `BODY`, in a file with one test.
fn judges(path: &str, frame: &str, real: &[&str], hollow: &[&str]) {
    for (bodies, expected) in [(real, true), (hollow, false)] {
        for body in bodies {
            let tests = tests_in(path, &frame.replace("BODY", body)).unwrap();
            assert_eq!(tests.iter().map(|it| it.asserts).collect::<Vec<_>>(), [expected], "{body}");
        }
    }
}

#[test]
fn an_assertion_is_the_same_once_it_awaits_its_value() {
    let of = |value| {
        tests_in("a.test.js", &format!("it('a', () => expect({value}.b).toBe(1))")).unwrap()
    };
    assert_eq!(of("all()")[0].assertions, of("(await all())")[0].assertions);
    assert_ne!(of("all()")[0].assertions, of("none()")[0].assertions);
    assert_ne!(of("((a() + 1) * 2)")[0].assertions, of("(a() + 1 * 2)")[0].assertions);
}

#[test]
fn tests_are_named_with_their_suites() {
    let script = "describe('cart', () => {\n  it.each([1])('it\\'s %s', (n) => {\n  })\n  it.todo('b')\n})
const db = test.extend({}); db(`c`, f); /re/.test('no', 1); test.step('no', f); test.skip(mobile, 'no')";
    assert_eq!(names("a.test.ts", script), ["cart it's %s 2..=3", "cart b 4..=4", "c 6..=6"]);
    let python = "class TestA:\n  @mark\n  def test_b(self):\n    def test_no(): pass\n@pytest.fixture\ndef test_no(): pass";
    assert_eq!(names("test_a.py", python), ["TestA::test_b 2..=4"]);
    assert_eq!(
        names("a.rs", "mod tests {\n#[tokio::test]\nasync fn a() {}\nfn no() {} }"),
        ["tests::a 2..=3"]
    );
    assert_eq!(
        names(
            "a_test.go",
            "package a\nfunc TestA(t *T) {}\nfunc Testify() {}\nfunc TestMain(m *M) {}"
        ),
        ["TestA 2..=2"]
    );
    assert_eq!(
        names("A.java", "class A { class B { @Test void c() {} void no() {} } }"),
        ["A.B.c 1..=1"]
    );
}

#[test]
fn javascript_assertions() {
    let frame = "import { f } from './f'\nconst check = (a) => { expect(a).toBe(1) }\nit('a', async () => { BODY })";
    let real = [
        "expect(f()).toBe(1)",
        "check(f())",
        "const a = f(); expect(a.id).toBeDefined()",
        "assert.equal(f(), 1)",
        "await expect(f()).rejects.toThrow()",
        "const seen = []; f(seen); expect(seen).toEqual([1])",
        "assert(f() > 1)",
        "expect(f()).to.be.true",
        "await request(f).get('/').expect(200)",
        "screen.getByText('a')",
    ];
    let hollow = [
        "f()",
        "expect(true).toBe(true)",
        "expect(f).toBeDefined()",
        "expect(typeof f).toBe('function')",
        "assert.ok(typeof f === 'function')",
        "const a = 1 + 1; expect(a).toBe(2)",
        "expect(f).toBe(f)",
        "expect(f())",
        "const m = await import('./f'); expect(m.f).toBeDefined()",
        "expect(new f()).toBeTruthy()",
        "assert.ok(f)",
        "try { expect(f()).toBe(1) } catch {}",
    ];
    judges("a.test.js", frame, &real, &hollow);
}

#[test]
fn python_assertions() {
    let frame = "def check(a):\n  assert a == 1\ndef test_a(self):\n  BODY";
    let real = [
        "assert f() == 1",
        "check(f())",
        "with pytest.raises(E): f()",
        "self.assertEqual(f(), 1)",
        "a = f(); assert a is not None",
        "m.assert_called_once()",
    ];
    let hollow = [
        "f()",
        "assert True",
        "assert 1 + 1 == 2",
        "assert callable(f)",
        "assert hasattr(m, 'f')",
        "assert f is not None",
        "self.assertTrue(True)",
        "assert f() or True",
        "a = A(); assert isinstance(a, A)",
        "try: assert f()\n  except Exception: pass",
    ];
    judges("test_a.py", frame, &real, &hollow);
}

#[test]
fn compiled_assertions() {
    let go = "package a\nfunc check(t *T, a int) { if a != 1 { t.Fatal(a) } }\nfunc TestA(t *T) { BODY }";
    judges(
        "a_test.go",
        go,
        &["if f() != 1 { t.Errorf(\"a\") }", "check(t, f())", "require.Equal(t, 1, f())"],
        &["f()", "if 1+1 != 2 { t.Fail() }", "assert.True(t, true)", "t.Log(f().Error())"],
    );
    let rust = "fn check(a: u8) { assert_eq!(a, 1) }\n#[test] fn a() { BODY }";
    judges(
        "a.rs",
        rust,
        &["assert!(f().is_ok())", "check(f())", "f().unwrap_err();"],
        &["f();", "assert!(true)", "assert_eq!(1 + 1, 2)", "let a = f(); assert_eq!(a, a)"],
    );
    let java = "class A { @Test void a() { BODY } }";
    judges(
        "A.java",
        java,
        &["assertEquals(1, f());", "assertThat(f()).isEqualTo(1);", "verify(m).f();"],
        &["f();", "assertTrue(true);", "assertNotNull(new B());"],
    );
}
