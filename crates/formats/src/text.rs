//! Line-based text, parsed on all threads.
//!
//! Lines end in LF, CRLF or CR. Text stays bytes, so a comment or a name in any encoding does no harm.

use std::fmt::Display;

use glam::DVec3;
use rayon::prelude::*;

use crate::ReadFault;
use crate::window::Window;

/// About how much text one thread parses at a time.
pub(crate) const PIECE: usize = 1 << 17;

/// What is wrong with a line, as the end of a sentence that starts with its number.
pub(crate) type Cause = String;

pub(crate) fn line_fault(line: usize, cause: impl ToString) -> ReadFault {
    ReadFault::malformed(format_args!("line {line}"), cause)
}

/// The length of the first line with its ending, if the ending is known to be complete.
pub(crate) fn line_length(text: &[u8]) -> Option<usize> {
    let end = memchr::memchr2(b'\n', b'\r', text)?;
    Some(if text[end] == b'\r' && *text.get(end + 1)? == b'\n' { end + 2 } else { end + 1 })
}

/// Parses the rest of a file. Each thread passes the lines of a piece to `parse` with a fresh `T`;
/// `merge` gets those in the file's order, each with the number of lines before it.
pub(crate) fn parse_lines<T: Default + Send>(
    window: &mut Window,
    parse: impl Fn(&mut T, &mut Cursor) -> Result<(), Cause> + Sync,
    mut merge: impl FnMut(T, usize) -> Result<(), ReadFault>,
) -> Result<(), ReadFault> {
    let mut lines_before = 0;
    loop {
        let (mut rest, mut pieces) = (window.bytes(), Vec::new());
        while let Some(length) = piece_length(rest) {
            pieces.extend(rest.split_off(..length));
        }
        if window.is_last() {
            pieces.push(std::mem::take(&mut rest));
        }
        let used = window.bytes().len() - rest.len();
        let parse_piece = |piece: &[u8]| {
            let (mut cursor, mut parsed) = (Cursor::new(piece), T::default());
            while !cursor.is_empty() {
                parse(&mut parsed, &mut cursor).map_err(|cause| (cursor.line, cause))?;
                cursor.next_line();
            }
            Ok((parsed, cursor.line - 1))
        };
        for result in pieces.into_par_iter().map(parse_piece).collect::<Vec<Result<_, (usize, Cause)>>>() {
            let (parsed, lines) = result.map_err(|(line, cause)| line_fault(lines_before + line, cause))?;
            merge(parsed, lines_before)?;
            lines_before += lines;
        }
        if window.is_last() {
            return Ok(());
        }
        window.consume(used);
        window.read_more()?;
    }
}

/// The length of a piece that ends with a line which no backslash continues.
fn piece_length(text: &[u8]) -> Option<usize> {
    let mut length = PIECE;
    loop {
        length += line_length(text.get(length..)?)?;
        if !text[length - PIECE / 2..length].trim_ascii_end().ends_with(b"\\") {
            return Some(length);
        }
    }
}

/// A place in some lines of text. Only [`Cursor::next_line`] passes the end of a line.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
    /// The current line, counted from one.
    pub line: usize,
}

#[inline]
fn is_space(byte: u8) -> bool {
    byte <= b' '
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a [u8]) -> Self {
        Self { rest: text, line: 1 }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    #[inline]
    pub fn next_line(&mut self) {
        self.line += 1;
        self.rest = match self.rest {
            [b'\n', rest @ ..] => rest,
            rest => &rest[line_length(rest).unwrap_or(rest.len())..],
        };
    }

    /// Passes spaces, and tells whether the line goes on with something other than a comment.
    #[inline]
    pub fn has_more(&mut self) -> bool {
        loop {
            match self.rest {
                [] | [b'\n' | b'\r' | b'#', ..] => return false,
                [b'\\', after @ ..] if Self::is_blank(after) => self.next_line(),
                [byte, rest @ ..] if is_space(*byte) => self.rest = rest,
                _ => return true,
            }
        }
    }

    #[cold]
    fn is_blank(text: &[u8]) -> bool {
        text.iter().take_while(|byte| !b"\n\r".contains(byte)).all(|&byte| is_space(byte))
    }

    /// The next word; empty at the end of the line.
    #[inline]
    pub fn word(&mut self) -> &'a [u8] {
        let length =
            if self.has_more() { self.rest.iter().take_while(|&&byte| !is_space(byte)).count() } else { 0 };
        let (word, rest) = self.rest.split_at(length);
        self.rest = rest;
        word
    }

    /// The rest of the line as a name, which may hold spaces and `#`.
    pub fn name(&mut self) -> String {
        let (name, rest) =
            self.rest.split_at(memchr::memchr2(b'\n', b'\r', self.rest).unwrap_or(self.rest.len()));
        self.rest = rest;
        String::from_utf8_lossy(name).trim().to_owned()
    }

    /// Passes `byte` if it comes next.
    #[inline]
    pub fn skip(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.rest.split_off_first().is_some()
    }

    /// Whether a word has just ended.
    #[inline]
    pub fn at_word_end(&self) -> bool {
        self.rest.first().is_none_or(|&byte| is_space(byte) || byte == b'#')
    }

    /// The integer that starts right here, if one does. Beyond 18 digits, the rest is left unread.
    #[inline]
    pub fn integer(&mut self) -> Option<i64> {
        let negative = self.skip(b'-');
        let (mut value, mut length) = (0, 0);
        while let Some(&digit @ b'0'..=b'9') = self.rest.get(length).filter(|_| length < 18) {
            (value, length) = (value * 10 + i64::from(digit - b'0'), length + 1);
        }
        self.rest = &self.rest[length..];
        (length > 0).then_some(if negative { -value } else { value })
    }

    /// The next word as a number, which may be NaN or infinite.
    #[inline]
    pub fn number(&mut self) -> Result<f64, Cause> {
        self.has_more();
        match fast_float2::parse_partial::<f64, _>(self.rest) {
            Ok((value, length)) if (Self { rest: &self.rest[length..], ..*self }).at_word_end() => {
                self.rest = &self.rest[length..];
                Ok(value)
            }
            _ => Err(self.expected("a number")),
        }
    }

    /// The next word as a number that `f32` can hold.
    #[inline]
    pub fn finite(&mut self) -> Result<f64, Cause> {
        let mut start = self.clone();
        let value = self.number()?;
        if (value as f32).is_finite() { Ok(value) } else { Err(start.expected("a finite number")) }
    }

    #[inline]
    pub fn point(&mut self) -> Result<DVec3, Cause> {
        Ok(DVec3::new(self.finite()?, self.finite()?, self.finite()?))
    }

    /// Says that the next word is not `what` belongs there.
    #[cold]
    pub fn expected(&mut self, what: impl Display) -> Cause {
        match self.word() {
            [] => format!("ends where {what} should be"),
            word => format!("has `{}` where {what} should be", word[..word.len().min(32)].escape_ascii()),
        }
    }
}

/// A name from a model, made safe to write as the rest of one line.
pub(crate) fn one_line(name: &str) -> String {
    name.replace(|c: char| c.is_control() || (c.is_whitespace() && c != ' ') || c == '\\', "_")
        .trim()
        .to_owned()
}
