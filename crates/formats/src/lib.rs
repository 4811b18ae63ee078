//! File formats for meshkiln.
