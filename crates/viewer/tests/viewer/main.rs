//! Drives the viewer's own widgets, and checks its pictures and files by other routes.

mod jobs;
mod modes;
mod splats;
mod user;
