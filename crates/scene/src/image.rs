use std::sync::Arc;

/// A picture that textures refer to.
#[derive(Clone, Debug, PartialEq)]
pub struct Image {
    /// The name in the file; may be empty.
    pub name: String,
    /// The picture itself.
    pub data: ImageData,
}

/// Images stay encoded until a job needs their pixels, so that untouched ones are copied as they are.
#[derive(Clone, Debug, PartialEq)]
pub enum ImageData {
    /// The bytes of an image file.
    Encoded(Arc<[u8]>),
    /// Pixels that a job made.
    Pixels(Arc<Pixels>),
}

/// RGBA at eight bits a channel, in rows from the top. The material decides whether they are sRGB.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pixels {
    /// Pixels in a row.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// `width * height` pixels, with straight alpha.
    pub rgba: Vec<[u8; 4]>,
}
