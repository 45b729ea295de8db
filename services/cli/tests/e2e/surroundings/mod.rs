//! Servers as providers set them up: codecs, client properties, least privileges and poolers.

mod codecs;
mod leaders;
mod properties;
