//! XML as people write it: names and keywords in any letter case, and spaces around values.

use std::path::Path;
use std::str::FromStr;

use roxmltree::{Document, Node};

use super::read_text;
use crate::ReadFault;

/// Far deeper than any of these files nests, and far short of what would overflow the parser's stack.
const MOST_DEPTH: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Element<'a>(Node<'a, 'a>);

pub(super) fn read_xml<T>(
    path: &Path,
    read: impl FnOnce(Element) -> Result<T, ReadFault>,
) -> Result<T, ReadFault> {
    let bytes = read_text(path)?;
    let text = String::from_utf8_lossy(&bytes);
    let invalid = |cause: String| ReadFault::Mistake(format!("is not valid XML: {cause}; correct it"));
    if depth(&text) > MOST_DEPTH {
        return Err(invalid(format!("it nests deeper than the limit of {MOST_DEPTH}")));
    }
    // Nothing may come before a declaration, though editors put blank lines there.
    let text = if text.trim_start().starts_with("<?") { text.trim_start() } else { &text };
    read(Element(Document::parse(text).map_err(|error| invalid(error.to_string()))?.root_element()))
}

/// How deep the elements nest.
fn depth(mut text: &str) -> usize {
    let (mut depth, mut deepest) = (0usize, 0);
    while let Some((_, tag)) = text.split_once('<') {
        let passages = [("!--", "-->"), ("![CDATA[", "]]>"), ("?", "?>")];
        if let Some((rest, end)) =
            passages.iter().find_map(|&(start, end)| Some((tag.strip_prefix(start)?, end)))
        {
            text = rest.split_once(end).unwrap_or_default().1;
            continue;
        }
        let mut quote = None;
        let ends_tag = |letter: char| {
            if quote.take_if(|open| *open == letter).is_none() && matches!(letter, '"' | '\'') {
                quote.get_or_insert(letter);
            }
            letter == '>' && quote.is_none()
        };
        let (tag, rest) = tag.split_once(ends_tag).unwrap_or((tag, ""));
        depth = if tag.starts_with('/') {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(!tag.ends_with('/'))
        };
        (deepest, text) = (deepest.max(depth), rest);
    }
    deepest
}

impl<'a> Element<'a> {
    pub fn is(self, name: &str) -> bool {
        self.0.tag_name().name().eq_ignore_ascii_case(name)
    }

    pub fn children(self) -> impl Iterator<Item = Self> {
        self.0.children().filter(Node::is_element).map(Self)
    }

    /// The children with this name.
    pub fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.is(name))
    }

    pub fn text(self, attribute: &str) -> Option<&'a str> {
        let mut attributes = self.0.attributes();
        attributes.find(|it| it.name().eq_ignore_ascii_case(attribute)).map(|it| it.value().trim())
    }

    pub fn required(self, attribute: &str) -> Result<&'a str, ReadFault> {
        let text = self.text(attribute).filter(|text| !text.is_empty());
        text.ok_or_else(|| self.mistake(&format!("has no `{attribute}`; add it")))
    }

    /// The attribute as `parse` reads it, which should be `expected`.
    pub fn value<T>(
        self,
        attribute: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, ReadFault> {
        let wrong = |text| self.mistake(&format!("has {attribute}=\"{text}\"; make it {expected}"));
        self.text(attribute).map(|text| parse(&text.to_lowercase()).ok_or_else(|| wrong(text))).transpose()
    }

    pub fn whole<T: FromStr>(self, attribute: &str) -> Result<Option<T>, ReadFault> {
        self.value(attribute, "a whole number", |text| text.parse().ok())
    }

    pub fn flag(self, attribute: &str) -> Result<Option<bool>, ReadFault> {
        self.value(attribute, "True or False", |text| match text {
            "true" | "1" => Some(true),
            "false" | "0" => Some(false),
            _ => None,
        })
    }

    pub fn mistake(self, cause: &str) -> ReadFault {
        let line = self.0.document().text_pos_at(self.0.range().start).row;
        ReadFault::Mistake(format!("line {line}: <{}> {cause}", self.0.tag_name().name()))
    }
}
