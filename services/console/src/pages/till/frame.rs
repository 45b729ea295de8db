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

use super::is_paired;
use crate::{
    access::Session,
    trouble::Trouble,
    visit::{Outcome, Visit},
};

pub(super) const MOST_BYTES: usize = 512 << 10;
const LONGEST_SIDE: usize = 800;
/// Reading takes a core for some milliseconds, and a sale may be running beside the console.
static READERS: Semaphore = Semaphore::const_new(2);

/// Answers with the code's text, which is empty if the picture has none.
pub(super) async fn read(visit: Visit, request: Request) -> Outcome {
    if !is_paired(&visit) && !Session::is_kept_by(&visit) {
        return Err(Trouble::Forbidden);
    }
    let jpeg = Bytes::from_request(request, &()).await.map_err(|_| Trouble::TooLarge)?;
    let _turn = READERS.acquire().await;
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
