//! Sends a file that is read in parts, so that one that fails on the way never looks complete.
//!
//! In a chunked answer, the client sees a failure because the last chunk is missing. Without
//! chunks, a body ends when the connection closes, and a proxy would pass half a file on as a whole
//! one. So a caller that cannot take chunks gets a `Content-Length`.

use std::{io, pin::pin};

use axum::{
    body::Body,
    http::header,
    response::{IntoResponse, Response},
};
use futures_util::{Stream, StreamExt, TryStreamExt, stream};
use seckill_telemetry::{chain, trace_id};
use tokio::io::{AsyncSeekExt, AsyncWriteExt};
use tokio_util::io::ReaderStream;

use crate::{
    problem::{Code, Problem},
    request,
};

const READ_BYTES: usize = 64 * 1024;

pub(super) async fn in_parts(
    first: Vec<u8>,
    rest: impl Stream<Item = Result<Vec<u8>, seckill_ledger::Error>> + Send + 'static,
    takes_chunks: bool,
) -> Result<Response, Problem> {
    let parts = stream::iter([Ok(first)]).chain(rest);
    if !takes_chunks {
        return with_length(parts).await;
    }
    let trace = request::trace();
    let parts = parts.inspect_err(move |error| {
        let (error, trace_id) = (chain(error), trace_id(&trace));
        tracing::error!(error, trace_id, "an export broke off");
    });
    Ok(Response::new(Body::from_stream(parts)))
}

/// The parts wait on disk, since a sale's orders may not fit in memory. The file has no name, so
/// nothing is left of it however the request ends.
async fn with_length(
    parts: impl Stream<Item = Result<Vec<u8>, seckill_ledger::Error>>,
) -> Result<Response, Problem> {
    let mut file = tokio::fs::File::from_std(tempfile::tempfile().map_err(cannot_store)?);
    let (mut parts, mut length) = (pin!(parts), 0);
    while let Some(part) = parts.try_next().await? {
        file.write_all(&part).await.map_err(cannot_store)?;
        length += part.len();
    }
    file.flush().await.map_err(cannot_store)?;
    file.rewind().await.map_err(cannot_store)?;
    let body = Body::from_stream(ReaderStream::with_capacity(file, READ_BYTES));
    Ok(([(header::CONTENT_LENGTH, length)], body).into_response())
}

fn cannot_store(error: io::Error) -> Problem {
    let trace = request::trace();
    let trace_id = trace_id(&trace);
    tracing::error!(%error, trace_id, "cannot write an export for HTTP/1.0 to TMPDIR");
    Code::Internal.into()
}
