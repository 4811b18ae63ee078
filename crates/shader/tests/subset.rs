//! The printer takes the subset and refuses code that would mean something else on a GPU.

use meshkiln_shader::{Error, Source, Translation, translate};

fn print(code: &str) -> Result<Translation, Error> {
    translate(&[Source { path: "kernel.rs".to_owned(), code: code.to_owned() }])
}

#[test]
fn code_with_two_meanings_is_refused() {
    let bump = "fn bump(a: &mut u32) -> u32 { *a += 1; *a }";
    let cases = [
        ("fn f() -> u32 { let mut a = 0; a += 1; a }", "give this number a type"),
        ("fn f(a: f32) -> f32 { let k = 16777217.0; a + k as f32 }", "give this number a type"),
        ("fn f() -> f32 { (16777217.0 - 16777216.0) as f32 }", "suffix"),
        ("fn f() -> bool { 16777217.0 > 16777216.0 }", "give one side a type"),
        ("fn f(a: f32) -> f32 { a.round() }", "`round`"),
        ("fn f(a: f32) -> f32 { a.fract() }", "`fract`"),
        ("fn f() -> f32 { f32::INFINITY }", "constant"),
        ("fn f(a: f32) -> (f32, f32) { (a, a) }", "type"),
        ("fn f(a: f32) -> f32 { let g = |x: f32| x; g(a) }", "expression"),
        ("fn f(c: bool, mut a: u32) -> u32 { 1 + if c { bump(&mut a) } else { a } }", "`if`"),
        ("struct S { a: u32 } fn f(mut s: S) { bump(&mut s.a); }", "whole variable"),
        ("struct S { a: u32, b: u32 } fn f(mut a: u32) -> S { S { b: bump(&mut a), a } }", "reordered"),
        ("struct S { a: u32 } impl S { fn min(&self) -> u32 { self.a } }", "taken"),
        ("struct R<'a> { v: &'a [Vec3] }", "16 bytes"),
        ("fn f(a: u32) -> u32 { f(a) }", "recursive"),
        ("fn f(a: Vec3) -> bool { a == a }", "bool"),
    ];
    for (code, cause) in cases {
        let message = print(&format!("{bump}\n{code}")).expect_err(code).to_string();
        assert!(message.contains(cause), "{code}: {message}");
    }
}

#[test]
fn a_refusal_names_the_line() {
    let message = print("\n\nenum E { A }").unwrap_err().to_string();
    assert!(message.starts_with("kernel.rs:3: "), "{message}");
}

#[test]
fn an_entry_point_lists_the_bindings_that_it_reads() {
    let code = "struct Data<'a> { unread: &'a [u32], values: &'a [u32], scale: UVec4 }
        fn scaled_sum(id: u32, data: &Data) -> u32 {
            let mut sum = 0u32;
            for i in 0..id { match i % 3 { 0 => continue, 1 => sum += data.values[i as usize], _ => break } }
            sum * data.scale.x
        }";
    let glue = print(code).unwrap().glue;
    assert!(glue.contains("impl Kernel for ScaledSum") && glue.contains("&[1, 2]"), "{glue}");
}
