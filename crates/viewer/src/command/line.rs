//! One command line, as words to parse and as text for a shell.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::Parser;
use meshkiln::formats::plain_name;
use meshkiln_commands::{Call, TexturedReadArgs, mistake};

use crate::Failure;

/// An option's long name, and its value unless it is a flag.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting(pub String, pub Option<String>);

impl Setting {
    pub fn new(option: &str, value: impl ToString) -> Self {
        Self(option.to_owned(), Some(value.to_string()))
    }

    fn word(&self) -> OsString {
        self.1
            .as_ref()
            .map_or_else(|| format!("--{}", self.0), |value| format!("--{}={value}", self.0))
            .into()
    }

    fn text(&self) -> Option<String> {
        let Some(value) = &self.1 else { return Some(format!("--{}", self.0)) };
        Some(format!("--{}{}{}", self.0, if value.starts_with('-') { '=' } else { ' ' }, quoted(value)?))
    }

    /// How to read a file, by these settings.
    pub fn read_options(settings: &[Self]) -> Result<meshkiln::formats::ReadOptions, Failure> {
        #[derive(Parser)]
        #[command(no_binary_name = true)]
        struct Reading {
            #[command(flatten)]
            read: TexturedReadArgs,
        }
        Ok(Reading::try_parse_from(settings.iter().map(Self::word)).map_err(cause)?.read.options())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Line {
    pub command: &'static str,
    pub input: PathBuf,
    pub output: PathBuf,
    pub settings: Vec<Setting>,
}

fn cause(error: clap::Error) -> Failure {
    mistake(&error).into()
}

/// `word` as a POSIX shell takes it for text. A control character could act when it is pasted, however it is quoted.
fn quoted(word: &str) -> Option<String> {
    let is_number = !word.is_empty() && word.chars().all(|letter| "0123456789.,-%".contains(letter));
    if is_number {
        return Some(word.to_owned());
    }
    shlex::try_quote(word).ok().filter(|_| !word.contains(char::is_control)).map(Into::into)
}

/// `path`, such that it cannot be taken for an option.
fn operand(path: &Path) -> PathBuf {
    if path.as_os_str().as_encoded_bytes().starts_with(b"-") {
        Path::new(".").join(path)
    } else {
        path.into()
    }
}

impl Line {
    pub fn parse(&self) -> Result<Call, Failure> {
        let start =
            [self.command.into(), operand(&self.input).into(), "-o".into(), operand(&self.output).into()];
        Call::try_parse_from(start.into_iter().chain(self.settings.iter().map(Setting::word))).map_err(cause)
    }

    /// The output if it exists, or else a file that is named as those which go beside it. The command itself refuses
    /// to replace its input.
    pub fn file_in_the_way(&self) -> Option<PathBuf> {
        let is_input = |path: &Path| same_file::is_same_file(&self.input, path).unwrap_or(false);
        if self.output.exists() {
            return (!is_input(&self.output)).then(|| self.output.clone());
        }
        let stem = plain_name(&self.output.file_stem()?.to_string_lossy());
        let is_beside = |path: &PathBuf| {
            let name = plain_name(&path.file_name().unwrap_or_default().to_string_lossy());
            name.strip_prefix(&stem)
                .is_some_and(|rest| rest.starts_with('_') || [".mtl", ".bin"].contains(&rest))
        };
        let files =
            std::fs::read_dir(self.output.with_file_name(".")).ok()?.flatten().map(|entry| entry.path());
        files.filter(is_beside).filter(|path| !is_input(path)).min()
    }

    /// What to type, unless a name in it cannot be typed.
    pub fn text(&self) -> Option<String> {
        let [input, output] = [&self.input, &self.output].map(|path| quoted(operand(path).to_str()?));
        let start = Some(format!("meshkiln {} {} -o {}", self.command, input?, output?));
        let words = [start].into_iter().chain(self.settings.iter().map(Setting::text));
        Some(words.collect::<Option<Vec<_>>>()?.join(" "))
    }
}
