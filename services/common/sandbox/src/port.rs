//! Free loopback ports that stay free while their server is down.

use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::ops::Range;

use crate::Error;

/// Below the ports that Linux and macOS hand to outgoing connections, one of which could otherwise
/// take the port of a server between its stop and its restart.
const RANGE: Range<u16> = 20_000..32_000;
const ATTEMPTS: usize = 1_000;

pub(crate) struct Port {
    number: u16,
    /// Holding the UDP port of the same number tells every other sandbox that the TCP port is taken.
    _claim: UdpSocket,
}

impl Port {
    pub fn claim() -> Result<Self, Error> {
        let mut last = io::ErrorKind::AddrInUse.into();
        for _ in 0..ATTEMPTS {
            match Self::try_claim(rand::random_range(RANGE)) {
                Ok(port) => return Ok(port),
                Err(error) => last = error,
            }
        }
        Err(Error::io("find a free loopback port")(last))
    }

    fn try_claim(number: u16) -> io::Result<Self> {
        let claim = UdpSocket::bind((Ipv4Addr::LOCALHOST, number))?;
        TcpListener::bind((Ipv4Addr::LOCALHOST, number))?;
        Ok(Self { number, _claim: claim })
    }

    pub fn number(&self) -> u16 {
        self.number
    }

    pub fn address(&self) -> SocketAddr {
        (Ipv4Addr::LOCALHOST, self.number).into()
    }
}
