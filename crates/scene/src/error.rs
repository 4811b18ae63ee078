/// The most triangles that a job takes, with instances expanded.
pub const MAX_TRIANGLES: u64 = 500_000_000;

/// How deep nodes may nest.
pub const MAX_DEPTH: usize = 1024;

/// Why a scene cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// The scene contradicts itself.
    #[error("{place} {cause}")]
    Invalid {
        /// The part at fault, such as `mesh 3, primitive 0`.
        place: String,
        /// What is wrong with it.
        cause: String,
    },
    /// More than [`MAX_TRIANGLES`] are drawn.
    #[error("the model draws {count} triangles, and the limit is {MAX_TRIANGLES}; split it into parts")]
    TooManyTriangles {
        /// How many, with instances expanded.
        count: u64,
    },
    /// The flattened scene does not fit in memory, or its vertices in 32-bit indices.
    #[error(
        "the model's {vertices} vertices, with instances expanded, do not fit in memory; split it into parts"
    )]
    TooLarge {
        /// How many there are.
        vertices: u64,
    },
    /// No animation has the name that was asked for.
    #[error("there is no animation `{name}`; {}", choices(known))]
    NoSuchAnimation {
        /// What was asked for.
        name: String,
        /// The animations' names, or their indices where they have none.
        known: Vec<String>,
    },
}

fn choices(known: &[String]) -> String {
    if known.is_empty() { "the model has none".into() } else { format!("choose from: {}", known.join(", ")) }
}

impl Error {
    pub(crate) fn invalid(place: impl ToString, cause: impl Into<String>) -> Self {
        Self::Invalid { place: place.to_string(), cause: cause.into() }
    }
}
