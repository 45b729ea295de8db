//! Servers as providers set them up: codecs, client properties, least privileges and poolers.

mod codecs;
mod leaders;
mod log_pipe;
mod otlp;
mod pgbouncer;
mod privileges;
mod properties;
mod sale;
mod warnings;
