//! Proof, on a small Python shop. Its runner is `fixtures/proof/run_tests.py`.

mod backpressure;
mod command;
mod identity;
mod languages;
mod older_tests;
mod reports;
mod results;
mod runners;
mod squashes;
mod work;

use crate::test_repo::{IN_LOOP, NO_HOOKS, TITLES, TestRepo};

const GATE: &str = r#"
[[gate]]
name = "test"
run = 'python3 -BS "$HOME/run_tests.py"'
tests = { junit = "report.xml", only = 'python3 -BS "$HOME/run_tests.py" {files}' }
"#;

const PRICE: &str = "def price(cents):\n    return f'${cents / 100:.2f}'\n";
const PRICE_TEST: &str = "from shop.price import price\n\ndef test_price():\n    assert price(250) == '$2.50', price(250)\n";

const CART: File = ("shop/cart.py", "def total(prices):\n    return sum(prices)\n");
const CART_TEST: File = (
    "tests/test_cart.py",
    "from shop.cart import total\n\ndef test_total():\n    assert total([1, 2]) == 3\n",
);
/// It calls the work, and checks nothing.
const IDLE_TEST: File = (
    "tests/test_cart.py",
    "from shop.cart import total\n\ndef test_total():\n    total([1, 2])\n    assert True\n",
);

/// A path and its text.
type File<'a> = (&'a str, &'a str);

/// The shop with one function and its test, not committed yet.
fn uncommitted_shop(mode: &str) -> TestRepo {
    let repo = TestRepo::uncommitted();
    repo.write("../run_tests.py", include_str!("../../../fixtures/proof/run_tests.py"));
    repo.write(".gitignore", "report.xml\n");
    repo.write("shop/price.py", PRICE);
    repo.write("tests/test_price.py", PRICE_TEST);
    repo.write("ralph-git.toml", &format!("proof = '{mode}'\n{GATE}"));
    repo
}

fn shop(mode: &str) -> TestRepo {
    uncommitted_shop(mode).open()
}

impl TestRepo {
    /// Commits everything, tags it `start`, and installs the hooks.
    fn open(self) -> Self {
        self.sh("git add -A && git commit -qm Start && git tag start && ralph-git install");
        self
    }

    pub fn write_all(&self, files: &[File]) {
        files.iter().for_each(|(path, text)| self.write(path, text));
    }

    /// Writes `files` and marks story `n` done. Returns the command that commits that with `git`.
    fn prepare(&self, git: &str, n: usize, files: &[File]) -> String {
        self.write_all(files);
        self.flip(n);
        format!("git add -A && {git} commit -qm 'feat: US-{n:03} - {}'", TITLES[n - 1])
    }

    /// Finishes story `n` in a loop, and returns its proof.
    #[track_caller]
    fn prove(&self, n: usize, files: &[File]) -> String {
        self.sh(&self.prepare(IN_LOOP, n, files));
        self.proof(n)
    }

    #[track_caller]
    fn finish_without_hooks(&self, n: usize, files: &[File]) {
        self.sh(&self.prepare(NO_HOOKS, n, files));
    }

    /// What a loop is told when it tries to finish story `n`.
    #[track_caller]
    fn refuse_story(&self, n: usize, files: &[File]) -> String {
        self.refused(&self.prepare(IN_LOOP, n, files))
    }

    #[track_caller]
    fn proof(&self, n: usize) -> String {
        self.json("status")["stories"][n - 1]["proof"].as_str().unwrap_or("null").into()
    }

    #[track_caller]
    fn reason(&self, n: usize) -> String {
        self.json("status")["stories"][n - 1]["proof_reason"].as_str().unwrap_or_default().into()
    }
}
