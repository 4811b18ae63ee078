use crate::ReadFault;
use crate::text::{Cause, Cursor, line_fault, line_length};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scalar {
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    F32,
    F64,
}

impl Scalar {
    fn parse(cursor: &mut Cursor) -> Result<Self, Cause> {
        let mut start = cursor.clone();
        Ok(match &cursor.word().to_ascii_lowercase()[..] {
            b"char" | b"int8" => Self::I8,
            b"uchar" | b"uint8" => Self::U8,
            b"short" | b"int16" => Self::I16,
            b"ushort" | b"uint16" => Self::U16,
            b"int" | b"int32" => Self::I32,
            b"uint" | b"uint32" => Self::U32,
            b"int64" | b"uint64" | b"long" | b"ulong" => Self::I64,
            b"float" | b"float32" => Self::F32,
            b"double" | b"float64" => Self::F64,
            _ => return Err(start.expected("a type")),
        })
    }

    #[inline]
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::F64 => 8,
        }
    }
}

pub struct Property {
    /// In lower case.
    pub name: String,
    pub scalar: Scalar,
    /// The type of its length, if it is a list.
    pub list: Option<Scalar>,
}

pub struct Element {
    /// In lower case.
    pub name: String,
    pub count: usize,
    pub properties: Vec<Property>,
}

pub struct Header {
    pub encoding: Encoding,
    pub elements: Vec<Element>,
    /// What `comment TextureFile` lines name.
    pub textures: Vec<String>,
    pub bytes: usize,
    pub lines: usize,
}

impl Header {
    pub fn parse(file: &[u8]) -> Result<Self, ReadFault> {
        if !file.trim_ascii_start().get(..3).is_some_and(|magic| magic.eq_ignore_ascii_case(b"ply")) {
            return Err(ReadFault::malformed("the file", "does not start with `ply`"));
        }
        let (elements, textures) = Default::default();
        let mut header = Self { encoding: Encoding::Text, elements, textures, bytes: 0, lines: 0 };
        while header.bytes < file.len() {
            let rest = &file[header.bytes..];
            let line = &rest[..line_length(rest).unwrap_or(rest.len())];
            (header.bytes, header.lines) = (header.bytes + line.len(), header.lines + 1);
            if line.trim_ascii().eq_ignore_ascii_case(b"end_header") {
                return Ok(header);
            }
            header.parse_line(&mut Cursor::new(line)).map_err(|cause| line_fault(header.lines, cause))?;
        }
        Err(ReadFault::malformed("the header", "has no `end_header`"))
    }

    /// Fails if a binary file is too short for its rows even with every list empty.
    pub fn check_size(&self, file_size: u64) -> Result<(), ReadFault> {
        let row = |element: &Element| -> u128 {
            element.properties.iter().map(|p| p.list.unwrap_or(p.scalar).size() as u128).sum()
        };
        let least = self.bytes as u128 + self.elements.iter().map(|e| e.count as u128 * row(e)).sum::<u128>();
        if self.encoding != Encoding::Text && least > file_size.into() {
            let cause =
                format!("is cut short: it has {file_size} bytes, but its header promises at least {least}");
            return Err(ReadFault::malformed("the file", cause));
        }
        Ok(())
    }

    /// Lines that start with other words are comments, in the files of some programs.
    fn parse_line(&mut self, cursor: &mut Cursor) -> Result<(), Cause> {
        let lower = |cursor: &mut Cursor| String::from_utf8_lossy(cursor.word()).to_lowercase();
        match lower(cursor).as_str() {
            "format" => {
                self.encoding = match lower(&mut cursor.clone()).as_str() {
                    "ascii" => Encoding::Text,
                    "binary_little_endian" => Encoding::LittleEndian,
                    "binary_big_endian" => Encoding::BigEndian,
                    _ => return Err(cursor.expected("a format")),
                }
            }
            "comment" if lower(cursor) == "texturefile" => self.textures.push(cursor.name()),
            "element" => {
                let name = lower(cursor);
                let count = lower(&mut cursor.clone()).parse().map_err(|_| cursor.expected("a count"))?;
                self.elements.push(Element { name, count, properties: Vec::new() });
            }
            "property" => {
                let element = self.elements.last_mut().ok_or("has a property before any element")?;
                let is_list = lower(&mut cursor.clone()) == "list";
                if is_list {
                    cursor.word();
                }
                let list = is_list.then(|| Scalar::parse(cursor)).transpose()?;
                element.properties.push(Property {
                    list,
                    scalar: Scalar::parse(cursor)?,
                    name: lower(cursor),
                });
            }
            _ => {}
        }
        Ok(())
    }
}
