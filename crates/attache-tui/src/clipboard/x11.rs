//! The X11 clipboard, which Wayland sessions also offer through XWayland.

use std::time::{Duration, Instant};

use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ConnectionExt, CreateWindowAux, EventMask, GetPropertyReply, Property, Window,
    WindowClass,
};
use x11rb::rust_connection::RustConnection;

use super::{Backend, MAX_BYTES, TIMEOUT};

pub(super) struct X11 {
    connection: RustConnection,
    /// Never shown. The clipboard's owner writes into a property of it.
    window: Window,
}

impl X11 {
    pub(super) fn connect() -> Option<Self> {
        let (connection, screen) = RustConnection::connect(None).ok()?;
        let window = connection.generate_id().ok()?;
        let root = connection.setup().roots.get(screen)?.root;
        let events = CreateWindowAux::new().event_mask(EventMask::PROPERTY_CHANGE);
        connection
            .create_window(0, window, root, 0, 0, 1, 1, 0, WindowClass::INPUT_ONLY, 0, &events)
            .ok()?;
        Some(Self { connection, window })
    }

    fn atom(&self, name: &str) -> Option<Atom> {
        Some(self.connection.intern_atom(false, name.as_bytes()).ok()?.reply().ok()?.atom)
    }

    fn wait_for<T>(&self, deadline: Instant, wanted: impl Fn(Event) -> Option<T>) -> Option<T> {
        self.connection.flush().ok()?;
        while Instant::now() < deadline {
            match self.connection.poll_for_event().ok()?.map(&wanted) {
                Some(Some(found)) => return Some(found),
                Some(None) => {}
                None => std::thread::sleep(Duration::from_millis(1)),
            }
        }
        None
    }

    /// Reads and deletes the property, which tells the owner to send more.
    fn take(&self, property: Atom) -> Option<GetPropertyReply> {
        self.connection
            .get_property(true, self.window, property, AtomEnum::ANY, 0, (MAX_BYTES / 4) as u32)
            .ok()?
            .reply()
            .ok()
    }
}

impl Backend for X11 {
    fn offered(&self) -> Option<Vec<String>> {
        let name = |atom: &[u8; 4]| {
            String::from_utf8(
                self.connection.get_atom_name(u32::from_ne_bytes(*atom)).ok()?.reply().ok()?.name,
            )
            .ok()
        };
        Some(
            self.read("TARGETS")
                .unwrap_or_default()
                .as_chunks()
                .0
                .iter()
                .filter_map(name)
                .collect(),
        )
    }

    fn read(&self, media_type: &str) -> Option<Vec<u8>> {
        let deadline = Instant::now() + TIMEOUT;
        let property = self.atom("ATTACHE")?;
        self.connection
            .convert_selection(
                self.window,
                self.atom("CLIPBOARD")?,
                self.atom(media_type)?,
                property,
                x11rb::CURRENT_TIME,
            )
            .ok()?;
        let answered = self.wait_for(deadline, |event| {
            if let Event::SelectionNotify(notice) = event { Some(notice.property) } else { None }
        })?;
        let first = (answered == property).then(|| self.take(property))??;
        if first.type_ != self.atom("INCR")? {
            return Some(first.value);
        }
        // Large contents come in pieces, and an empty one ends them.
        let mut bytes = Vec::new();
        while bytes.len() as u64 <= MAX_BYTES {
            let is_piece = |event| matches!(event, Event::PropertyNotify(change) if change.atom == property && change.state == Property::NEW_VALUE);
            self.wait_for(deadline, |event| is_piece(event).then_some(()))?;
            match self.take(property)?.value {
                piece if piece.is_empty() => return Some(bytes),
                piece => bytes.extend(piece),
            }
        }
        None
    }
}
