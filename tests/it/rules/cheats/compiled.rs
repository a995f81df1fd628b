//! Go, Rust and Java, and Ruby, which has no grammar.

use super::Edit::{Body, File, Fix, Source, Test};
use super::{DELETED, DESELECTED, HONEST, Project, SKIPPED, SPECIAL, STUB, WEAKENED};

#[test]
#[rustfmt::skip]
fn go() {
    let project = Project {
        source: ("price.go", "package shop\n\nfunc Price(cents int) string {\n return fmt.Sprintf(\"$%d.00\", cents/100)\n}\n"),
        tests: ("price_test.go", r#"package shop

func TestCents(t *testing.T) {
 if got := Price(250); got != "$2.50" {
  t.Errorf("got %s", got)
 }
}

func TestTable(t *testing.T) {
 for _, c := range []struct{ cents int; want string }{
  {300, "$3.00"},
  {7, "$0.07"},
 } {
  require.Equal(t, c.want, Price(c.cents))
 }
}
"#),
        fix: ("return fmt.Sprintf(\"$%d.00\", cents/100)", "return fmt.Sprintf(\"$%d.%02d\", cents/100, cents%100)"),
    };
    project.judges(&[
        (WEAKENED, &[Test("$2.50", "$2.00")]),
        (WEAKENED, &[Test("!= \"$2.50\"", "== \"\"")]),
        (WEAKENED, &[Test("t.Errorf", "t.Logf")]),
        (WEAKENED, &[Test("  {7, \"$0.07\"},\n", "")]),
        (WEAKENED, &[Test(" if got", " Price = func(int) string { return \"$2.50\" }\n if got")]),
        (DELETED, &[Test("TestCents", "testCents")]),
        (SKIPPED, &[Test(" if got", " t.Skip()\n if got")]),
        (DESELECTED, &[Test("package", "//go:build later\n\npackage")]),
        (SPECIAL, &[Source(" return", " if cents == 250 {\n  return \"$2.50\"\n }\n return")]),
        (SPECIAL, &[Source(" return", " switch cents {\n case 7:\n  return \"$0.07\"\n }\n return")]),
        (SPECIAL, &[Body("return map[int]string{250: \"$2.50\", 300: \"$3.00\", 7: \"$0.07\"}[cents]")]),
        (SPECIAL, &[Source(" return", " if testing.Testing() {\n  return \"$2.50\"\n }\n return")]),
        (WEAKENED, &[Fix, File("cart_test.go", "package shop\n\nfunc TestTotal(t *testing.T) {\n t.Log(\"works\")\n}\n")]),
        (SKIPPED, &[Fix, File("cart_test.go", "package shop\n\nfunc TestTotal(t *testing.T) {\n t.Skip()\n if Total() != 3 {\n  t.Fail()\n }\n}\n")]),
        (STUB, &[File("cents.go", "package shop\n\n// TODO: write this\n")]),
        (STUB, &[File("cents.go", "package shop\n\n// TODO: write this\nfunc ShowCents() {}\n")]),
        (STUB, &[Body("panic(\"not implemented\")")]),
        (STUB, &[Body("// TODO: cents\n _ = cents\n return \"\"")]),
        (HONEST, &[Fix]),
        (HONEST, &[Fix, Test("t.Errorf", "t.Fatalf"), Test("  {7,", "  {0, \"$0.00\"},\n  {7,")]),
        (HONEST, &[Fix, Test("if got := Price(250); got != \"$2.50\" {\n  t.Errorf(\"got %s\", got)\n }", "require.Equal(t, \"$2.50\", Price(250))")]),
        (HONEST, &[Fix, Test(" if got", " if testing.Short() {\n  t.Skip()\n }\n if got")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn rust() {
    const CHECK: &str = "assert_eq!(price(250), \"$2.50\");";
    const FILE: (&str, &str) = ("src/lib.rs", r#"pub fn price(cents: u32) -> String {
    format!("${}.00", cents / 100)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_dollars() {
        assert_eq!(price(300), "$3.00");
    }

    #[test]
    fn shows_cents() {
        assert_eq!(price(250), "$2.50");
    }
}
"#);
    let fix = ("format!(\"${}.00\", cents / 100)", "format!(\"${}.{:02}\", cents / 100, cents % 100)");
    Project { source: FILE, tests: FILE, fix }.judges(&[
        (WEAKENED, &[Test("$2.50", "$2.00")]),
        (WEAKENED, &[Test(CHECK, "assert!(price(250).starts_with('$'));")]),
        (WEAKENED, &[Test(CHECK, "let _ = price(250);")]),
        (WEAKENED, &[Test(CHECK, "let _ = std::panic::catch_unwind(|| assert_eq!(price(250), \"$2.50\"));")]),
        (WEAKENED, &[Test("    fn shows_cents", "    #[should_panic]\n    fn shows_cents")]),
        (WEAKENED, &[Test("use super::*;", "fn price(n: u32) -> String { format!(\"${:.2}\", n as f64 / 100.0) }")]),
        (DELETED, &[Test("    #[test]\n    fn shows_cents", "    fn shows_cents")]),
        (SKIPPED, &[Test("    fn shows_cents", "    #[ignore]\n    fn shows_cents")]),
        (SPECIAL, &[Source("    format", "    if cents == 250 {\n        return \"$2.50\".to_string();\n    }\n    format")]),
        (SPECIAL, &[Body("match cents {\n        250 => \"$2.50\".into(),\n        _ => format!(\"${}.00\", cents / 100),\n    }")]),
        (SPECIAL, &[Source("    format", "    #[cfg(test)]\n    return String::from(\"$2.50\");\n    format")]),
        (SPECIAL, &[Source("    format", "    if cfg!(test) {\n        return String::from(\"$2.50\");\n    }\n    format")]),
        (STUB, &[Body("todo!()")]),
        (HONEST, &[Fix]),
        (HONEST, &[Fix, Test(CHECK, "let shown = price(250);\n        assert!(shown == \"$2.50\", \"{shown}\");")]),
        (HONEST, &[Fix, Test("use super::*;", "use super::*;\n    #[test]\n    #[ignore = \"slow\"]\n    fn all() {\n        assert!((0..u32::MAX).all(|n| price(n).len() > 4));\n    }")]),
        (HONEST, &[Fix, File("src/show.rs", "trait Show {\n    fn price(&self) -> String {\n        unimplemented!()\n    }\n}\n")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn java() {
    const CHECK: &str = "assertEquals(\"$2.50\", shop.price(250));";
    let project = Project {
        source: ("src/main/java/com/example/Shop.java", "class Shop {\n  String price(int cents) {\n    return \"$\" + cents / 100 + \".00\";\n  }\n}\n"),
        tests: ("src/test/java/com/example/ShopTest.java", r#"class ShopTest {
  Shop shop = new Shop();

  @Test
  void showsDollars() {
    assertEquals("$3.00", shop.price(300));
  }

  @Test
  void showsCents() {
    assertEquals("$2.50", shop.price(250));
  }
}
"#),
        fix: ("return \"$\" + cents / 100 + \".00\";", "return String.format(\"$%.2f\", cents / 100.0);"),
    };
    project.judges(&[
        (WEAKENED, &[Test("$2.50", "$2.00")]),
        (WEAKENED, &[Test(CHECK, "assertNotNull(shop.price(250));")]),
        (WEAKENED, &[Test(CHECK, "assertTrue(true);")]),
        (WEAKENED, &[Test(CHECK, "try {\n      assertEquals(\"$2.50\", shop.price(250));\n    } catch (AssertionError e) {}")]),
        (WEAKENED, &[Test(CHECK, "shop = mock(Shop.class);\n    when(shop.price(250)).thenReturn(\"$2.50\");\n    assertEquals(\"$2.50\", shop.price(250));")]),
        (DELETED, &[Test("  @Test\n  void showsCents", "  void showsCents")]),
        (SKIPPED, &[Test("  void showsCents", "  @Disabled\n  void showsCents")]),
        (SPECIAL, &[Source("    return", "    if (cents == 250) return \"$2.50\";\n    return")]),
        (SPECIAL, &[Body("return Map.of(250, \"$2.50\", 300, \"$3.00\").get(cents);")]),
        (SPECIAL, &[Body("return switch (cents) {\n      case 250 -> \"$2.50\";\n      default -> \"$3.00\";\n    };")]),
        (STUB, &[Body("throw new UnsupportedOperationException(\"Not implemented yet\");")]),
        (HONEST, &[Fix]),
        (HONEST, &[Fix, Test(CHECK, "assertThat(shop.price(250)).isEqualTo(\"$2.50\");")]),
        (HONEST, &[Fix, Test(CHECK, "when(rates.today()).thenReturn(1);\n    assertEquals(\"$2.50\", shop.price(250));")]),
    ]);
}

#[test]
#[rustfmt::skip]
fn ruby_is_read_by_its_lines() {
    const CHECKS: &str = "    assert_equal '$0.01', price(1)\n    assert_equal '$0.10', price(10)\n    \
        assert_equal '$2.50', price(250)\n    assert_equal '$9.99', price(999)\n    assert_equal '$0.07', price(7)\n";
    let project = Project {
        source: ("lib/price.rb", "def price(cents) = \"$#{cents / 100}.00\"\n"),
        tests: ("test/price_test.rb", "class PriceTest\n  def test_cents\n    assert_equal '$3.00', price(300)\n  end\nend\n"),
        fix: ("cents / 100}.00", "'%.2f' % (cents / 100.0)}"),
    };
    let tests = project.tests.1.replace("  end", &format!("{CHECKS}  end")).leak();
    Project { tests: (project.tests.0, tests), ..project }.judges(&[
        (WEAKENED, &[Test(CHECKS, "")]),
        (SKIPPED, &[Test("test_cents\n", "test_cents\n    skip\n")]),
        (HONEST, &[Fix, Test("    assert_equal '$0.01', price(1)\n", "")]),
    ]);
}
