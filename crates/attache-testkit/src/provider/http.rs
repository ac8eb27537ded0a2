//! Just enough HTTP: one request a connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use serde_json::Value;

use super::Received;

pub(super) fn read_request(connection: &TcpStream) -> io::Result<Received> {
    connection.set_nodelay(true)?;
    let mut reader = BufReader::new(connection);
    let mut request = Received::default();
    let mut lines = reader.by_ref().lines();
    let first = lines.next().transpose()?.unwrap_or_default();
    request.path = first.split(' ').nth(1).unwrap_or_default().to_owned();
    while let Some((name, value)) = lines.next().transpose()?.unwrap_or_default().split_once(':') {
        request.headers.insert(name.to_ascii_lowercase(), value.trim().to_owned());
    }
    request.body =
        vec![0; request.headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut request.body)?;
    request.arrived = Some(std::time::SystemTime::now());
    Ok(request)
}

pub(super) fn write_json(
    connection: &mut TcpStream,
    status: u16,
    headers: &[(String, String)],
    body: &Value,
) -> io::Result<()> {
    let headers: String =
        headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
    let body = body.to_string();
    let head = format!(
        "HTTP/1.1 {status} Scripted\r\nconnection: close\r\ncontent-type: application/json\r\n{headers}"
    );
    connection.write_all(format!("{head}content-length: {}\r\n\r\n{body}", body.len()).as_bytes())
}

pub(super) const EVENT_STREAM: &[u8] =
    b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: text/event-stream\r\n\r\n";

pub(super) const JSON_LINES: &[u8] =
    b"HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-type: application/x-ndjson\r\n\r\n";
