//! The path tracer and the denoiser against known answers. Each check runs on the CPU, and again on a GPU.

mod denoising;
mod samplers;
mod support;
mod transport;
