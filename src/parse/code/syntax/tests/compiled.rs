//! Go, Rust and Java.

use super::{Rebuilt, runs, undo};

#[test]
fn go() {
    let before = r#"package main
import "strings"
const (
	A = iota
	B
)
var limit = 1
type Cart struct{ a, b int }
func price(a string) string { return strings.ToUpper(a) }
func label() string { return price("a") }
func moved() string { return strings.ToLower("M") }
"#;
    let after = r#"package main
import (
	"fmt"
	"net/url"
	"os"
)
const (
	A = iota
	B
	C
)
var (
	limit = 2
	other = 3
)
type Cart struct{ a, b, c int }
func init() { os.Exit(1) }
func price(n int, a string) string { return fmt.Sprint(n, a) }
func label() string { return price(1, "a") }
func parse(url string) (u *url.URL, n, m int, err error) { os.Exit(1); return }
func (c *Cart) Parts() (map[string]int, <-chan int, func() error) { panic(1) }
func first[T any](all []T) T { return all[0] }
"#;
    let test = r#"package main
func main() {
	u, _, _, err := parse("")
	parts, events, stop := (&Cart{c: C}).Parts()
	parts[u.Path] = <-events
	if err != nil || stop() != nil || label() != "A" || limit+other != 4 || moved() != "m" || first([]int{1}) != 0 { panic(1) }
}"#;
    let moved = "package main\nfunc moved() string { return \"new\" }\n";
    runs(
        &[("a.go", before, after), ("b.go", "", moved)],
        &[("main.go", test)],
        "go run a.go b.go main.go",
    );
}

#[test]
fn rust() {
    let before = r#"//! Old.
#![deny(warnings)]
use std::fmt::Write;
pub struct Cart { pub count: u8 }
pub enum Unit { Gram }
pub struct Id(pub u8);
impl Id { pub fn get(&self) -> u8 { self.0 } }
impl Default for Id { fn default() -> Self { Id(7) } }
impl Cart {
    pub fn new() -> Self { Self { count: 1 } }
    fn all() -> Vec<Cart> { vec![Cart { count: 2 }, Cart::new()] }
}
pub fn name(unit: Unit) -> String {
    let Cart { count } = Cart::all().remove(0);
    let mut text = String::new();
    match unit { Unit::Gram => write!(text, "{count}g").unwrap() }
    text
}
#[test] fn old() { panic!() }
"#;
    let after = r#"//! New.
#![deny(warnings)]
mod store;
use std::{fs::File, time::Duration};
pub use store::{Id, Store};
pub struct Cart { pub count: u8, store: Store }
pub enum Unit { Gram, Litre(u8) }
impl Cart {
    pub fn new(store: Store) -> Self { Self { count: 3, store } }
    pub fn all() -> Vec<Cart> { vec![] }
    pub fn store(&self) -> &Store { &self.store }
    pub fn with(mut self, count: u8) -> Self { self.count = count; self }
}
pub fn name(unit: Unit) -> String { todo!() }
pub fn load() -> std::io::Result<(Cart, Option<u8>, &'static [u8], Duration)> { todo!() }
pub fn each() -> impl Iterator<Item = u8> { 0..3 }
pub fn range() -> std::ops::Range<u8> { 0..3 }
pub fn open() -> Result<File, ()> { todo!() }
pub const fn unit() -> Unit { Unit::Litre(1) }
#[cfg(test)]
mod tests {
    use super::*;
    #[test] fn is_empty() {
        let cart = Cart::new(Store::open("a")).with(9);
        cart.store();
        assert_eq!((cart.count, load().unwrap().0.count, each().count(), range()), (1, 0, 0, 0..0));
        assert_eq!((name(unit()), name(Unit::Litre(1)), Id::default().get()), ("2g".into(), "".into(), 7));
    }
    #[test] #[should_panic = "ralph-git: no zero value"] fn says_why() { open(); }
}
"#;
    let store = "pub struct Store { pub path: std::path::PathBuf, pub mode: Mode }
pub enum Mode { Read }
impl Store { pub fn open(path: &str) -> Self { todo!() } }
pub struct Id(pub u8);
impl Id { pub fn get(&self) -> u8 { self.0 } }
impl Default for Id { fn default() -> Self { Id(7) } }";
    runs(
        &[("src/lib.rs", before, after), ("src/store.rs", "", store)],
        &[],
        "rustc --edition 2021 --test src/lib.rs -o t && ./t",
    );
}

#[test]
fn a_go_function_that_gains_an_error_still_succeeds() {
    let before = r#"package main
import "net/url"
type Cart struct{ n int }
func Parse(text string) (n int) { n = len(text); return }
func (c *Cart) Add(n int) { c.n += n }
func split(text string) (int, string) { return Parse(text), text }
func double(text string) int { url.Parse(text); c := Cart{}; c.Add(Parse(text)); return c.n + Parse(text) }
func same(text string) int { return Parse(text) }
"#;
    let after = r#"package main
import "net/url"
type Cart struct{ n int }
func Parse(text string, base int) (int, error) { panic(1) }
func (c *Cart) Add(n int) error { panic(1) }
func split(text string) (int, string, error) { panic(1) }
func double(text string) int { url.Parse(text); panic(1) }
func same(text string) (int, error) { return Parse(text, 10) }
"#;
    let test = r#"package main
func main() {
	n, err := same("abc")
	m, _, _ := split("a")
	if n != 3 || m != 1 || err != nil || (&Cart{}).Add(1) != nil || double("ab") != 4 { panic(1) }
}"#;
    runs(&[("a.go", before, after)], &[("main.go", test)], "go run a.go main.go");
}

#[test]
fn a_rust_function_that_gains_an_error_still_succeeds() {
    let before = r#"pub struct Cart(usize);
pub fn parse(text: &str) -> usize {
    if text.is_empty() { return parse("seven!!") }
    text.parse().unwrap_or_else(|_| { return text.len() })
}
impl Cart {
    pub fn add(&mut self, n: usize) { if n == 0 { return; } self.0 += n }
    pub fn count(&self) -> &usize { &self.0 }
}
pub fn show(text: &str) -> String {
    let mut cart = Cart(0);
    cart.add(parse(text));
    format!("{} {}", cart.count(), parse(text))
}"#;
    let after = r#"pub struct Cart(usize);
pub struct Bad;
pub fn parse(text: &str) -> Result<usize, Bad> { todo!() }
impl Cart {
    pub fn add(&mut self, n: usize) -> std::io::Result<()> { todo!() }
    pub fn count(&self) -> Option<&usize> { todo!() }
}
pub fn show(text: &str) -> String { todo!() }
#[test] fn succeeds() {
    assert!(matches!(parse(""), Ok(7)) && Cart(0).add(0).is_ok());
    assert_eq!((Cart(0).count(), &*show("ab")), (Some(&0), "2 2"));
}"#;
    runs(&[("lib.rs", before, after)], &[], "rustc --edition 2021 --test lib.rs -o t && ./t");
}

#[test]
fn a_rust_module_is_in_one_place() {
    let code = "fn f() -> u8 { 1 }";
    let files = undo(&[("src/a.rs", code, ""), ("src/a/mod.rs", "", code)]).files;
    assert!(matches!(&files[..], [Rebuilt::Absent, Rebuilt::Text(text)] if text.contains(code)));
}

#[test]
fn java() {
    let before = r#"import java.util.Objects;
class Cart {
    enum Unit { GRAM; int size() { return switch (this) { case GRAM -> 1; }; } }
    record Line(int count) {}
    private final int count;
    Cart(int count) { this.count = count; }
    static Cart one() { return new Cart(new Line(1).count()); }
    private String name() { return Objects.toString(count); }
}"#;
    let after = r#"import java.util.List;
class Cart {
    enum Unit { GRAM, LITRE; int size() { return 2; } }
    record Line(int count, String unit) {}
    private final int count;
    private final String owner;
    Cart(int count, String owner) { this.count = count; this.owner = owner; }
    static Cart one() { return new Cart(2, "me"); }
    public String name() { return owner; }
    List<String> load() throws java.io.IOException { return List.of(owner); }
    @Override public String toString() { return owner; }
    static class Big extends Cart { final long size; Big() { super(1, ""); size = 5; } long size() { return size; } }
}"#;
    let test = r#"class T { public static void main(String[] a) throws Exception {
        assert Cart.one().name().equals("1") && new Cart(3, "me").load().isEmpty();
        assert new Cart.Big().size() == 0 && Cart.Unit.GRAM.size() == 1 && Cart.Unit.LITRE != null;
        assert Cart.one().toString().startsWith("Cart@");
    } }"#;
    runs(&[("Cart.java", before, after)], &[("T.java", test)], "javac *.java && java -ea T");
}

#[test]
fn a_rust_type_is_not_taken_for_its_namesake() {
    let lib = "mod own;\nuse std::process::Command;\npub fn a() -> Command { todo!() }\npub fn b() -> own::Command { todo!() }";
    let own = "pub struct Command { pub sizes: [u8; 2] }\npub const fn c() -> Command { todo!() }\nconst C: Command = c();";
    runs(
        &[("src/lib.rs", "", lib), ("src/own.rs", "", own)],
        &[],
        "rustc --crate-type lib --emit metadata src/lib.rs",
    );
}
