//! Merrell's 3D models: a grid of label numbers, then the scene objects that each label shows.
//!
//! Text is read as freely as its numbers allow, and written in the one layout that his loaders accept.

use std::io::Write;
use std::path::Path;

use meshkiln_geometry::Cells;

use super::{Target, in_file, read_text};
use crate::text::Cursor;
use crate::{ReadError, ReadFault, WriteError, WriteReport};

const HEADING: &str = "x, y, and z extents";
const OBJECTS: &str = "<Objects>";

/// Reads the labels, where `?` or `-1` stands for none, and the lines that follow `<Objects>`.
pub fn read_model(path: &Path) -> Result<(Cells<Option<u32>>, Vec<u8>), ReadError> {
    in_file(path, || {
        let text = read_text(path)?;
        let find = |text: &[u8], word: &str| {
            text.windows(word.len()).position(|it| it.eq_ignore_ascii_case(word.as_bytes()))
        };
        let (grid, rest) = text.split_at(find(&text, OBJECTS).unwrap_or(text.len()));
        let mut cursor = Cursor::new(grid);
        // The extents are on the fourth line, unless the heading shows that lines were added or lost.
        let mut before = Cursor::new(&grid[..find(grid, HEADING).map_or(0, |at| at + 1)]);
        while !before.is_empty() {
            before.next_line();
        }
        (0..if before.line > 1 { before.line - 1 } else { 3 }).for_each(|_| cursor.next_line());
        let mut objects = Vec::new();
        for line in lines(rest).skip(1) {
            objects.extend(line.iter().chain(b"\n"));
        }
        Ok((labels(cursor)?, objects))
    })
}

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ending = if text.contains(&b'\n') { b'\n' } else { b'\r' };
    text.trim_ascii_end().split(move |&byte| byte == ending).map(<[u8]>::trim_ascii_end)
}

fn labels(mut cursor: Cursor) -> Result<Cells<Option<u32>>, ReadFault> {
    let mut numbers = Vec::new();
    while !cursor.is_empty() {
        match cursor.word() {
            [] => cursor.next_line(),
            b"?" | b"-1" => numbers.push(None),
            word => {
                let number = str::from_utf8(word).ok().and_then(|word| word.parse().ok());
                let wrong = || {
                    let word = word[..word.len().min(32)].escape_ascii();
                    ReadFault::Mistake(format!(
                        "line {} has `{word}`; make it a whole number from 0",
                        cursor.line
                    ))
                };
                numbers.push(Some(number.ok_or_else(wrong)?));
            }
        }
    }
    let Some((&[Some(x @ 1..), Some(y @ 1..), Some(z @ 1..)], labels)) = numbers.split_first_chunk() else {
        return Err(ReadFault::Mistake(format!(
            "has no extents; put three numbers from 1 after the line `{HEADING}`"
        )));
    };
    let (needed, found) = (u128::from(x) * u128::from(y) * u128::from(z), labels.len());
    if needed != found as u128 {
        let cause = format!(
            "has {found} labels, and the extents {x} {y} {z} need {needed}; correct one or the other"
        );
        return Err(ReadFault::Mistake(cause));
    }
    let size @ [width, length, _] = [x, y, z].map(|side| side as usize);
    Ok(Cells::from_fn(size, |[x, y, z]| labels[(z * width + x) * length + y]))
}

/// The names of the objects that each label shows, from label 0, given the lines after `<Objects>`.
pub fn object_names(objects: &[u8]) -> Vec<Vec<String>> {
    let mut groups = vec![Vec::new(); 2];
    for line in lines(objects).skip(1).map(<[u8]>::trim_ascii) {
        match (line, groups.last_mut()) {
            (b"#", _) => groups.push(Vec::new()),
            ([b'$', name @ ..], Some(group)) => group.push(String::from_utf8_lossy(name).trim().to_owned()),
            _ => {}
        }
    }
    groups
}

/// Writes label numbers, and the lines that follow `<Objects>`.
pub fn write_model(target: Target, labels: &Cells<u32>, objects: &[u8]) -> Result<WriteReport, WriteError> {
    let [width, length, height] = labels.size;
    target.write(|output| {
        output.finish(|file| {
            writeln!(
                file,
                "Made by meshkiln. Loaders count the lines of this file, so keep them as they are.\n"
            )?;
            writeln!(file, "{HEADING}\n{width} {length} {height}\n")?;
            for z in 0..height {
                for x in 0..width {
                    (0..length).try_for_each(|y| write!(file, "{:2} ", labels[[x, y, z]]))?;
                    writeln!(file)?;
                }
                writeln!(file)?;
            }
            writeln!(file, "{OBJECTS}")?;
            file.write_all(objects)
        })
    })
}
