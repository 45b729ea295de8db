//! Reads a QR code in a picture from the camera, for a browser that cannot do so itself.

use axum::{
    body::Bytes,
    extract::{FromRequest, Request},
    response::IntoResponse,
};
use tokio::sync::Semaphore;
use zune_jpeg::{
    JpegDecoder,
    zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions},
};

use super::Cashier;
use crate::{guard::BODY_TIMEOUT, trouble::Trouble, visit::Outcome};

pub(super) const MOST_BYTES: usize = 512 << 10;
const LONGEST_SIDE: usize = 800;
/// Reading takes a core for some milliseconds, and a sale may be running beside the console.
static READERS: Semaphore = Semaphore::const_new(2);

/// Answers with the code's text, which is empty if the picture has none.
pub(super) async fn read(_: Cashier, request: Request) -> Outcome {
    let jpeg = tokio::time::timeout(BODY_TIMEOUT, Bytes::from_request(request, &())).await;
    let jpeg = jpeg.ok().and_then(Result::ok).ok_or(Trouble::TooLarge)?;
    // No picture waits, since the camera sends the next in a moment.
    let Ok(_turn) = READERS.try_acquire() else { return Ok(().into_response()) };
    // A picture that upsets a decoder has no code either.
    let text = tokio::task::spawn_blocking(move || text_in(&jpeg)).await.ok().flatten();
    Ok(text.unwrap_or_default().into_response())
}

fn text_in(jpeg: &[u8]) -> Option<String> {
    let options = DecoderOptions::default().jpeg_set_out_colorspace(ColorSpace::Luma);
    let options = options.set_max_width(LONGEST_SIDE).set_max_height(LONGEST_SIDE);
    let mut decoder = JpegDecoder::new_with_options(ZCursor::new(jpeg), options);
    let (pixels, (width, height)) = (decoder.decode().ok()?, decoder.dimensions()?);
    let mut image =
        rqrr::PreparedImage::prepare_from_greyscale(width, height, |x, y| pixels[y * width + x]);
    image.detect_grids().into_iter().find_map(|grid| grid.decode().ok()).map(|(_, text)| text)
}
