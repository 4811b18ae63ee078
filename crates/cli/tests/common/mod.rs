//! Runs the binary in a folder.
#![allow(dead_code, reason = "each test file uses some of these")]

use std::process::Output;

use assert_cmd::cargo::cargo_bin_cmd;
use serde_json::Value;
use tempfile::TempDir;

pub fn run(folder: &TempDir, arguments: &str) -> Output {
    cargo_bin_cmd!("meshkiln").current_dir(folder).args(arguments.split_whitespace()).output().unwrap()
}

pub fn report(folder: &TempDir, arguments: &str) -> Value {
    let output = run(folder, &format!("{arguments} --json"));
    assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The command must exit with `status`, and say `words`.
#[track_caller]
pub fn refuses(folder: &TempDir, arguments: &str, status: i32, words: &str) {
    let output = run(folder, arguments);
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(status) && said.contains(words),
        "{arguments}: {}: {said}",
        output.status
    );
}
