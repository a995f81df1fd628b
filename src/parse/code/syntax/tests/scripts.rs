//! JavaScript, TypeScript and Python.

use super::{runs, texts};

#[test]
fn javascript_modules() {
    let before = "import { sep } from 'node:path'
export const LIMIT = 1, routes = []
function old(a) { return a + sep }
export function price(a, c) { return old(a) + c }
export const label = () => price('a', 'c')
export class Cart { size() { return 1 } }
export function store() { return { get() { return 1 } } }
export const table = { a: 1 }
routes.push('old')
";
    let after = "import { join } from 'node:path'
import gone from './gone.js'
export const LIMIT = 2, routes = []
export function price(a, b, c) { return join(a, b, c) }
export const label = () => price('a', 'b', 'c')
export class Cart { items = []; size() { return 2 } get total() { return 5 } static async load() { return gone } }
export class Big extends Cart { constructor(a) { const b = a; super(b); this.a = a } *each() { yield 1 } }
export function store() { return { get() { return 2 }, set(a) { return a } } }
export const table = { a: 2, b: 3, run() { return 1 } }
const make = () => pair(1)
export const { left } = make().inner
export { make }
export default async function () { return 7 }
routes.push('new')
";
    let test = "import assert from 'node:assert'; import main, * as m from './a.mjs'
assert.deepEqual([m.LIMIT, m.routes, m.label(), m.price('a', 'b', 'c')], [1, ['old'], 'a/c', 'a/c'])
assert.deepEqual([new m.Cart().size(), new m.Cart().total, [...new m.Big(1).each()]], [1, undefined, []])
assert.deepEqual([m.store().get(), m.store().set(1), m.table.a, m.table.b], [1, undefined, 1, undefined])
for (const it of [m.make(), m.left, m.table.run(), await main(), await m.Cart.load()]) assert.equal(it, undefined)";
    runs(&[("a.mjs", before, after)], &[("t.mjs", test)], "node t.mjs");
}

#[test]
fn commonjs() {
    let before =
        "const { sep } = require('path')\nfunction a() { return sep }\nmodule.exports = { a }\n";
    let after = "const { join } = require('path')\nfunction a() { return 2 }\nconst b = function () { return join('b') }
module.exports = { a, b, c: () => 3, D: 4 }\nmodule.exports.e = (x) => x\n";
    let test = "const m = require('./a.cjs')
require('assert').deepStrictEqual([m.a(), m.b(), m.c(), m.D, m.e(1)], ['/', undefined, undefined, 4, undefined])";
    runs(&[("a.cjs", before, after)], &[("t.cjs", test)], "node t.cjs");
}

#[test]
fn a_name_is_exported_once() {
    let before = "function a() { return 1 }\nexport { a }\nexport default a\n";
    let after = "export function a() { return 2 }\nexport default function b() { return 3 }\n";
    runs(&[("a.mjs", before, after)], &[], "node a.mjs");
}

#[test]
fn typescript_gets_the_zero_of_its_type() {
    let after = "export interface A { b: string }
export enum E { X, Y }
export function list(): A[] { return load() }
export const count = (): Promise<number> => fetchCount()
export const View = memo(({ b }: A) => <p>{b}</p>)";
    let text = &texts(&[("a.tsx", "export enum E { X }", after)])[0];
    for part in
        ["interface A", "Y,", "return [] as any", "Promise.resolve(0)", "return null as any"]
    {
        assert!(text.contains(part), "{part} in {text}");
    }
}

#[test]
fn python() {
    let before = r#"#!/usr/bin/env python3
"""Old."""
from dataclasses import dataclass
from os import sep
__all__ = ["price"]
RATE = 1
ROUTES = []
def price(a):
    return f"{a}{sep}{RATE}"
@dataclass
class Line:
    name: str
    count: int = 1
def line():
    return Line("a", 2)
class Cart:
    def size(self): return 1
"#;
    let after = r#"#!/usr/bin/env python3
"""New."""
from __future__ import annotations
from contextlib import contextmanager
from dataclasses import dataclass
__all__ = ["price", "load"]
RATE = 2
ROUTES = []
ROUTES.append("new")
def price(a, sep, *, exact=True):
    return a + sep
@dataclass
class Line:
    name: str
    unit: str
    count: int = 1
def line():
    return Line("a", "kg", 2)
class Cart:
    def __init__(self, owner):
        self.owner = owner
    def size(self): return 2
    def __eq__(self, other): return other.owner
    def __len__(self): return 4
    def __enter__(self):
        return self.open()
    def __exit__(self, *error): self.close()
    @property
    def total(self) -> int:
        """The sum."""
        # why
        return 5
def retry(times):
    def decorate(f):
        def wrapper(): return f()
        return wrapper
    return decorate
@retry(2)
async def load(): return 1
@contextmanager
def opened():
    yield open("x")
def each():
    yield 1
def settings():
    return {"a": 1}
A = settings()["a"]
"#;
    let test = "import asyncio, a
assert (a.price('a', sep='-', exact=False), a.ROUTES, a.line().count, a.line().unit) == ('a/1', [], 2, None)
with a.Cart('me') as cart, a.opened():
    assert (cart.size(), cart.total, len(cart), cart.owner) == (1, 0, 0, None) and cart == cart
assert (asyncio.run(a.load()), list(a.each()), a.A, a.retry(1)(len)('ab')) == (None, [], None, 2)
assert sorted(a.__all__) == ['load', 'price']";
    runs(&[("a.py", before, after)], &[("t.py", test)], "python3 t.py");
}

#[test]
fn a_python_route_is_no_longer_registered() {
    let text = &texts(&[(
        "a.py",
        "app = App()\n",
        "app = App()\n@app.get('/a')\n@cache\ndef a():\n    return 1\n",
    )])[0];
    assert_eq!(text, "app = App()\n@cache\ndef a():\n    return None\n");
}
