//! Accepts connections, limits how many are open and how long each may idle, and drains them at shutdown.
//!
//! `axum::serve` sets no timer, so with it a client could take for ever over its headers.

use std::{io, net::SocketAddr, pin::pin, sync::Arc, time::Duration};

use axum::{
    Router,
    http::{HeaderValue, header},
    response::Response,
};
use futures_util::TryFutureExt;
use hyper::{
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio_io_timeout::TimeoutWriter;
use tokio_util::{
    io::{InspectReader, InspectWriter},
    sync::CancellationToken,
};

use crate::{
    Settings,
    capacity::{Capacity, Connection, Places},
    idle::IdleTimer,
};

const WRITE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_HEADER_BYTES: usize = 64 * 1024;
/// A crowd connects all at once. The kernel lowers this to its own limit.
const BACKLOG: u32 = 65_535;
/// Of the files that the process may open, a quarter is kept from clients, up to this many.
const MOST_SPARE_FILES: u64 = 1_024;
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// Longer than any purchase can take. Only an export is ever cut short.
const DRAIN_TIMEOUT: Duration = Duration::from_secs(20);

pub fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    socket.set_reuseaddr(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

pub(crate) async fn serve(
    listener: TcpListener,
    router: Router,
    settings: Settings,
    shutdown: CancellationToken,
) {
    let capacity = Capacity::new(most_connections(&settings));
    let grace = Duration::from_millis(settings.shutdown_grace_ms);
    let idle = Duration::from_secs(settings.idle_timeout_seconds);
    let accepting = async {
        let mut warned = false;
        loop {
            match listener.accept().await {
                Ok((stream, _)) => {
                    let place = capacity.places.take().await;
                    // Each connection gets a child token. With a shared one, every poll of every
                    // connection would take the same lock.
                    let (router, shutdown) = (router.clone(), shutdown.child_token());
                    let places = Arc::clone(&capacity.places);
                    let connection = Arc::clone(&place.connection);
                    tokio::spawn(Arc::clone(&capacity).scope(connection, async move {
                        let own = &place.connection;
                        serve_connection(stream, router, shutdown, grace, idle, &places, own).await;
                        drop(place);
                    }));
                }
                Err(error) => {
                    if !std::mem::replace(&mut warned, true) {
                        tracing::warn!(%error, "cannot accept a connection");
                    }
                    tokio::time::sleep(ACCEPT_PAUSE).await;
                }
            }
        }
    };
    tokio::select! {
        () = accepting => {}
        () = grace_ends(&shutdown, grace) => {}
    }
    drop(listener);
    if tokio::time::timeout(DRAIN_TIMEOUT, capacity.places.all_free()).await.is_err() {
        tracing::warn!(
            connections = capacity.places.taken(),
            "closed connections that were still busy"
        );
    }
}

/// A crowd must not take every file, or the process could not reach its servers or answer a probe.
fn most_connections(settings: &Settings) -> usize {
    let wanted = u64::from(settings.max_connections);
    let files = rlimit::Resource::NOFILE.get_soft().unwrap_or(u64::MAX);
    let room = files - (files / 4).min(MOST_SPARE_FILES);
    if room < wanted {
        tracing::info!(connections = room, "`ulimit -n` allows fewer than SECKILL_MAX_CONNECTIONS");
    }
    room.min(wanted) as usize
}

/// Closing at once would lose the requests that are on their way, or in a socket and not yet read.
async fn grace_ends(shutdown: &CancellationToken, grace: Duration) {
    shutdown.cancelled().await;
    tokio::time::sleep(grace).await;
}

async fn serve_connection(
    stream: TcpStream,
    router: Router,
    shutdown: CancellationToken,
    grace: Duration,
    idle: Duration,
    places: &Places,
    own: &Connection,
) {
    if stream.set_nodelay(true).is_err() {
        return;
    }
    let timer = IdleTimer::default();
    let stream = InspectReader::new(stream, |bytes| {
        timer.note_read(bytes);
        own.note_read(bytes);
    });
    let mut stream =
        TimeoutWriter::new(InspectWriter::new(stream, |bytes| own.note_written(bytes)));
    stream.set_timeout(Some(WRITE_TIMEOUT));
    let stream = pin!(stream);
    let router = TowerToHyperService::new(router);
    let service = service_fn(|request| {
        router.call(request).map_ok(|mut response: Response| {
            own.note_answer();
            if shutdown.is_cancelled() || places.is_crowded() {
                response
                    .headers_mut()
                    .insert(header::CONNECTION, HeaderValue::from_static("close"));
            }
            response
        })
    });
    let mut connection = pin!(
        http1::Builder::new()
            .timer(timer.clone())
            .header_read_timeout(idle)
            .max_buf_size(MAX_HEADER_BYTES)
            .serve_connection(TokioIo::new(stream), service)
    );
    let ended = tokio::select! {
        biased;
        ended = connection.as_mut() => ended,
        () = own.evicted() => return,
        () = grace_ends(&shutdown, grace) => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(%error, "a connection ended early");
    }
}
