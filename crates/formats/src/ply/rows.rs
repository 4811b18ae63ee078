//! The body of a PLY file, cut into runs of whole rows that threads parse.

use rayon::prelude::*;

use super::header::{Element, Encoding, Scalar};
use crate::ReadFault;
use crate::text::{Cause, Cursor, PIECE, line_fault, line_length};
use crate::window::Window;

/// The numbers of a row, one after another.
pub trait Values {
    fn next(&mut self, scalar: Scalar) -> Result<f64, Cause>;

    /// A list's length, or an index.
    #[inline]
    fn next_integer(&mut self, scalar: Scalar) -> Result<i64, Cause> {
        self.next(scalar).map(|value| value as i64)
    }
}

/// Turns the rows of one element into values.
pub trait RowParser: Sync {
    type Rows: Default + Send;

    fn parse_row(&self, values: &mut impl Values, rows: &mut Self::Rows) -> Result<(), Cause>;

    fn append(all: &mut Self::Rows, rows: Self::Rows);

    /// Copies up to `wanted` little-endian rows straight from the start of `bytes`, if they are sound and
    /// in the commonest layout, which is three times as fast as parsing. Returns the rows and their size.
    fn copy_plain_rows(&self, _bytes: &[u8], _wanted: usize, _all: &mut Self::Rows) -> (usize, usize) {
        (0, 0)
    }
}

impl Values for Cursor<'_> {
    #[inline]
    fn next(&mut self, _: Scalar) -> Result<f64, Cause> {
        self.number()
    }
}

struct Binary<'a, const BIG_ENDIAN: bool>(&'a [u8]);

impl<const BIG_ENDIAN: bool> Binary<'_, BIG_ENDIAN> {
    /// The next bytes, least significant first.
    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N], Cause> {
        let (&(mut bytes), rest) = self.0.split_first_chunk().ok_or("is cut short")?;
        self.0 = rest;
        if BIG_ENDIAN {
            bytes.reverse();
        }
        Ok(bytes)
    }
}

impl<const BIG_ENDIAN: bool> Values for Binary<'_, BIG_ENDIAN> {
    #[inline(always)]
    fn next(&mut self, scalar: Scalar) -> Result<f64, Cause> {
        Ok(match scalar {
            Scalar::F32 => f32::from_le_bytes(self.take()?).into(),
            Scalar::F64 => f64::from_le_bytes(self.take()?),
            _ => self.next_integer(scalar)? as f64,
        })
    }

    #[inline(always)]
    fn next_integer(&mut self, scalar: Scalar) -> Result<i64, Cause> {
        Ok(match scalar {
            Scalar::I8 => i8::from_le_bytes(self.take()?).into(),
            Scalar::U8 => u8::from_le_bytes(self.take()?).into(),
            Scalar::I16 => i16::from_le_bytes(self.take()?).into(),
            Scalar::U16 => u16::from_le_bytes(self.take()?).into(),
            Scalar::I32 => i32::from_le_bytes(self.take()?).into(),
            Scalar::U32 => u32::from_le_bytes(self.take()?).into(),
            Scalar::I64 => i64::from_le_bytes(self.take()?),
            Scalar::F32 => f32::from_le_bytes(self.take()?) as i64,
            Scalar::F64 => f64::from_le_bytes(self.take()?) as i64,
        })
    }
}

/// What follows the header.
pub struct Body {
    pub window: Window,
    pub encoding: Encoding,
    /// The lines before the window, in a text file.
    pub lines_before: usize,
}

/// Whole rows.
struct Run<'a> {
    bytes: &'a [u8],
    first_row: usize,
    rows: usize,
    lines_before: usize,
}

impl Body {
    /// Parses the next element, and adds its rows to `all`.
    pub fn read<P: RowParser>(
        &mut self,
        element: &Element,
        parser: &P,
        all: &mut P::Rows,
    ) -> Result<(), ReadFault> {
        let mut done = if element.properties.is_empty() { element.count } else { 0 };
        while done < element.count {
            if self.encoding == Encoding::LittleEndian {
                let (rows, row_size) = parser.copy_plain_rows(self.window.bytes(), element.count - done, all);
                self.window.consume(rows * row_size);
                done += rows;
            }
            let (mut rest, mut runs) = (self.window.bytes(), Vec::new());
            while done < element.count {
                let wanted = element.count - done;
                let (length, rows, lines) = match self.encoding {
                    Encoding::Text => text_run(rest, wanted, self.window.is_last()),
                    Encoding::LittleEndian => binary_run::<false>(rest, wanted, element),
                    Encoding::BigEndian => binary_run::<true>(rest, wanted, element),
                };
                let Some(bytes) = rest.split_off(..length).filter(|_| length > 0) else { break };
                runs.push(Run { bytes, first_row: done, rows, lines_before: self.lines_before });
                (done, self.lines_before) = (done + rows, self.lines_before + lines);
            }
            let encoding = self.encoding;
            let parsed: Vec<_> = (runs.par_iter())
                .map(|run| match encoding {
                    Encoding::Text => parse_text(run, parser),
                    Encoding::LittleEndian => parse_binary::<_, false>(run, parser, element),
                    Encoding::BigEndian => parse_binary::<_, true>(run, parser, element),
                })
                .collect();
            parsed.into_iter().try_for_each(|rows| rows.map(|rows| P::append(all, rows)))?;
            self.window.consume(self.window.bytes().len() - rest.len());
            if done < element.count {
                if self.window.is_last() {
                    let cause = format!("is cut short, though the header promises {}", element.count);
                    return Err(ReadFault::malformed(format_args!("{} {done}", element.name), cause));
                }
                self.window.read_more()?;
            }
        }
        Ok(())
    }
}

/// The bytes, rows and lines of a run at the start of `text`. A row is a line that is not blank.
fn text_run(text: &[u8], wanted: usize, is_last: bool) -> (usize, usize, usize) {
    let (mut length, mut rows, mut lines) = (0, 0, 0);
    while rows < wanted && length < PIECE.min(text.len()) {
        let rest = &text[length..];
        let Some(line) = line_length(rest).or(is_last.then_some(rest.len())) else { break };
        rows += usize::from(Cursor::new(&rest[..line]).has_more());
        (length, lines) = (length + line, lines + 1);
    }
    (length, rows, lines)
}

fn binary_run<const BIG_ENDIAN: bool>(
    bytes: &[u8],
    wanted: usize,
    element: &Element,
) -> (usize, usize, usize) {
    if element.properties.iter().all(|property| property.list.is_none()) {
        let size: usize = element.properties.iter().map(|property| property.scalar.size()).sum();
        let rows = wanted.min(PIECE.div_ceil(size)).min(bytes.len() / size);
        return (rows * size, rows, 0);
    }
    let row_end = |start: usize| {
        element.properties.iter().try_fold(start, |at, property| {
            let Some(list) = property.list else { return Some(at + property.scalar.size()) };
            let count = Binary::<BIG_ENDIAN>(bytes.get(at..)?).next_integer(list).ok()?;
            Some(at + list.size() + count.clamp(0, u32::MAX.into()) as usize * property.scalar.size())
        })
    };
    let (mut length, mut rows) = (0, 0);
    while rows < wanted && length < PIECE {
        let Some(end) = row_end(length).filter(|&end| end <= bytes.len()) else { break };
        (length, rows) = (end, rows + 1);
    }
    (length, rows, 0)
}

fn parse_text<P: RowParser>(run: &Run, parser: &P) -> Result<P::Rows, ReadFault> {
    let (mut cursor, mut rows) = (Cursor::new(run.bytes), P::Rows::default());
    while !cursor.is_empty() {
        if cursor.has_more() {
            parser
                .parse_row(&mut cursor, &mut rows)
                .map_err(|cause| line_fault(run.lines_before + cursor.line, cause))?;
        }
        cursor.next_line();
    }
    Ok(rows)
}

fn parse_binary<P: RowParser, const BIG_ENDIAN: bool>(
    run: &Run,
    parser: &P,
    element: &Element,
) -> Result<P::Rows, ReadFault> {
    let (mut values, mut rows) = (Binary::<BIG_ENDIAN>(run.bytes), P::Rows::default());
    for row in run.first_row..run.first_row + run.rows {
        let fault = |cause| ReadFault::malformed(format_args!("{} {row}", element.name), cause);
        parser.parse_row(&mut values, &mut rows).map_err(fault)?;
    }
    Ok(rows)
}
