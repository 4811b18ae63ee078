//! Reading a file of any size a few megabytes at a time, so that memory goes to the scene and not the file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// What is read at a time: small enough to stay in the cache until it is parsed.
const STEP: usize = 1 << 22;

/// The part of a file that has been read and not yet used.
pub(crate) struct Window {
    reader: Box<dyn Read>,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    ended: bool,
    /// The size of the whole file on disk.
    pub file_size: u64,
}

impl Window {
    /// The file's bytes as they are.
    pub fn binary(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        Self::new(file.metadata()?.len(), Box::new(file))
    }

    /// The file's bytes, as UTF-8 if a byte order mark says what they are.
    pub fn text(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let size = file.metadata()?.len();
        Self::new(
            size,
            Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file)),
        )
    }

    fn new(file_size: u64, reader: Box<dyn Read>) -> io::Result<Self> {
        let buffer = vec![0; file_size.min(STEP as u64) as usize + 1];
        let mut window = Self { reader, buffer, start: 0, end: 0, ended: false, file_size };
        window.read_more()?;
        Ok(window)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// Whether the window reaches to the end of the file.
    pub fn is_last(&self) -> bool {
        self.ended
    }

    pub fn consume(&mut self, count: usize) {
        self.start += count;
    }

    /// Adds to the window, which grows if it is full.
    pub fn read_more(&mut self) -> io::Result<()> {
        self.buffer.copy_within(self.start..self.end, 0);
        (self.start, self.end) = (0, self.end - self.start);
        if self.end == self.buffer.len() {
            self.buffer.resize(self.end * 2, 0);
        }
        while self.end < self.buffer.len() && !self.ended {
            match self.reader.read(&mut self.buffer[self.end..]) {
                Ok(0) => self.ended = true,
                Ok(count) => self.end += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}
