//! Links the programs so that they start sooner on Linux, since the hooks start one three times a commit.
//!
//! A fixed address spares relocating it. The libraries, the heap and the stack still get random
//! addresses. With the unwinder linked in, there is one library fewer to load.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let setting = |name: &str| env::var(format!("CARGO_CFG_TARGET_{name}")).unwrap_or_default();
    let is_static = setting("FEATURE").contains("crt-static");
    if setting("OS") == "linux" && setting("ENV") == "gnu" && !is_static {
        println!("cargo::rustc-link-arg-bins=-no-pie");
        println!("cargo::rustc-link-lib=static:-bundle=gcc_eh");
    }
}
