//! The SQLite database. All SQL is in this module's children.

mod access;
pub(crate) mod history;
pub(crate) mod inputs;
mod locks;
pub(crate) mod objects;
pub(crate) mod sessions;
mod space;

use std::fs::{File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use attache_content::{Store, StoreError, create_private_dir};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ToSql, ValueRef};
use rusqlite::{Connection, OptionalExtension, TransactionBehavior};
use serde::Serialize;
use serde::de::DeserializeOwned;

use self::access::Access;
use crate::error::{EngineError, Result};
use crate::tasks::{blocking, lock};

pub(crate) use self::locks::SessionLock;

/// Step `n` takes the format from version `n` to `n + 1`. A released step never changes.
const MIGRATIONS: &[&str] =
    &[include_str!("db/001-sessions.sql"), include_str!("db/002-documents.sql")];

/// The first version with today's tables, which can be read and cleared without migrating it.
const SAME_TABLES_SINCE: usize = 1;

/// "ATCH", which tells our databases from other SQLite files.
const APPLICATION_ID: u32 = 0x4154_4348;

const STORES: &str = "attachments/v1";
const LOCKS: &str = "locks";

pub(crate) struct Database {
    connection: Mutex<Connection>,
    path: PathBuf,
    access: Access,
    /// The name of its store.
    identity: String,
    pub store: Store,
    /// Where its sessions' lock files are.
    locks: PathBuf,
}

impl Database {
    pub(crate) fn open(data_dir: &Path, file_name: &str) -> Result<Self> {
        Self::open_to_write(data_dir, file_name, Access::Shared).inspect(Self::keep_reserve)
    }

    /// Makes do with a folder that is full or read-only.
    pub(crate) fn open_for_upkeep(data_dir: &Path, file_name: &str) -> Result<Self> {
        match Self::open(data_dir, file_name) {
            Err(EngineError::DiskFull) => Self::open_to_write(data_dir, file_name, Access::Alone),
            Err(EngineError::ReadOnly) if data_dir.join(file_name).exists() => {
                Self::open_to_read(data_dir, file_name)
            }
            opened => opened,
        }
    }

    fn open_to_read(data_dir: &Path, file_name: &str) -> Result<Self> {
        let path = data_dir.join(file_name);
        let connection = Access::ReadOnly.connect(&path)?;
        let version = check_version(&connection)?;
        if version < SAME_TABLES_SINCE {
            return Err(EngineError::ReadOnly);
        }
        let (identity, _) = read_identity(&connection, version)?.ok_or(EngineError::ReadOnly)?;
        Ok(Self::new(connection, Access::ReadOnly, data_dir, file_name, identity))
    }

    fn open_to_write(data_dir: &Path, file_name: &str, access: Access) -> Result<Self> {
        let (path, locks) = (data_dir.join(file_name), data_dir.join(LOCKS));
        // Switching a new file to write-ahead logging does not wait for other processes, so they
        // take turns here. SQLite gives its side files the mode of the database.
        let turn = create_private_dir(&locks)
            .and_then(|()| private_file(&locks.join("open")))
            .and_then(|turn| turn.lock().map(|()| turn))
            .map_err(|error| match error.kind() {
                io::ErrorKind::ReadOnlyFilesystem => EngineError::ReadOnly,
                io::ErrorKind::PermissionDenied if path.exists() => EngineError::ReadOnly,
                _ => EngineError::io("open the data folder")(error),
            })?;
        // Closing any handle to an open database would drop this process's locks on it.
        if !path.exists() {
            private_file(&path).map_err(EngineError::io("create the database"))?;
        }

        let mut connection = access.connect(&path)?;
        let version = check_version(&connection)?;
        connection.execute_batch(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
             PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;",
        )?;
        // On a full disk there may be no room to migrate, and upkeep needs only the tables.
        let least_version =
            if access == Access::Alone { SAME_TABLES_SINCE } else { MIGRATIONS.len() };
        let identity = match read_identity(&connection, version)? {
            Some((identity, owner)) if owner == file_name && version >= least_version => identity,
            _ => prepare(&mut connection, version, data_dir, file_name)?,
        };
        drop(turn);
        Ok(Self::new(connection, access, data_dir, file_name, identity))
    }

    fn new(
        connection: Connection,
        access: Access,
        data_dir: &Path,
        file_name: &str,
        identity: String,
    ) -> Self {
        Self {
            connection: Mutex::new(connection),
            path: data_dir.join(file_name),
            access,
            store: store_of(data_dir, &identity),
            locks: data_dir.join(LOCKS).join(&identity),
            identity,
        }
    }

    /// Runs queries against one snapshot.
    pub(crate) fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        self.transact(TransactionBehavior::Deferred, work)
    }

    /// Runs changes that are durable when this returns, or not made at all. The write lock is taken
    /// at the start, so nothing else writes or collects meanwhile.
    pub(crate) fn write<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        if self.access == Access::ReadOnly {
            return Err(EngineError::ReadOnly);
        }
        self.transact(TransactionBehavior::Immediate, work)
    }

    /// [`Self::read`], off the async reactor.
    pub(crate) async fn read_async<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let db = self.clone();
        blocking(move || db.read(work)).await
    }

    /// [`Self::write`], off the async reactor.
    pub(crate) async fn write_async<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Connection) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let db = self.clone();
        blocking(move || db.write(work)).await
    }

    /// As [`Self::read`], on a connection of its own, so that long work holds up nobody.
    pub(crate) fn read_apart<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        if self.access != Access::Shared {
            return self.read(work);
        }
        work(&*self.access.connect(&self.path)?.transaction()?)
    }

    /// Copies of this database beside it that have not been opened yet, and so still share its store.
    pub(crate) fn unopened_copies(&self) -> Vec<Connection> {
        self.siblings()
            .filter(|(identity, _)| *identity == self.identity)
            .map(|(_, copy)| copy)
            .collect()
    }

    /// The stores in the data folder that no database there claims, by their path inside it.
    pub(crate) fn unclaimed_stores(&self) -> Vec<String> {
        let claimed: Vec<_> =
            self.siblings().map(|(identity, _)| identity).chain([self.identity.clone()]).collect();
        let stores = self.path.with_file_name(STORES).read_dir().into_iter().flatten().flatten();
        let names = stores.filter_map(|entry| entry.file_name().into_string().ok());
        names
            .filter(|name| !claimed.contains(name))
            .map(|name| format!("{STORES}/{name}"))
            .collect()
    }

    /// Our other databases in the data folder, each with the name of its store.
    fn siblings(&self) -> impl Iterator<Item = (String, Connection)> {
        let siblings = self
            .path
            .parent()
            .and_then(|folder| folder.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let is_side_file =
            |path: &Path| ["-wal", "-shm"].iter().any(|end| path.to_string_lossy().ends_with(end));
        let paths = siblings
            .map(|entry| entry.path())
            .filter(move |path| *path != self.path && path.is_file() && !is_side_file(path));
        let identify = |path: &Path, access: Access| {
            let copy = access.connect(path)?;
            Ok(read_identity(&copy, 1)?.map(|(identity, _)| (identity, copy)))
        };
        paths.filter_map(move |path| match identify(&path, Access::Shared) {
            // A copy that went unseen would lose its objects to collection.
            Err(EngineError::DiskFull) => identify(&path, Access::Alone).ok()?,
            identified => identified.ok()?,
        })
    }

    fn transact<T>(
        &self,
        behavior: TransactionBehavior,
        work: impl FnOnce(&Connection) -> Result<T>,
    ) -> Result<T> {
        // A panic rolls its transaction back as it unwinds, so the connection stays sound.
        let mut connection = lock(&self.connection);
        let transaction = connection.transaction_with_behavior(behavior)?;
        let value = work(&transaction)?;
        transaction.commit()?;
        Ok(value)
    }
}

/// Reads the format version, and refuses a file that is not ours to change.
fn check_version(connection: &Connection) -> Result<usize> {
    let pragma = |name| connection.pragma_query_value(None, name, |row| row.get::<_, u32>(0));
    let (found, known) = (pragma("user_version")?, MIGRATIONS.len() as u32);
    if found > known {
        return Err(EngineError::NewerDatabase { found, known });
    }
    if pragma("application_id")? != APPLICATION_ID && pragma("schema_version")? != 0 {
        return Err(EngineError::Database("it belongs to another program".to_owned()));
    }
    Ok(found as usize)
}

/// Refuses to add to a database that there was no room to migrate.
pub(crate) fn check_migrated(connection: &Connection) -> Result<()> {
    if check_version(connection)? < MIGRATIONS.len() { Err(EngineError::DiskFull) } else { Ok(()) }
}

fn read_identity(connection: &Connection, version: usize) -> Result<Option<(String, String)>> {
    if version == 0 {
        return Ok(None);
    }
    Ok(connection
        .query_row("SELECT store, file_name FROM identity", [], |row| row.try_into())
        .optional()?)
}

/// Migrates the database, and gives it a store of its own if it is new, copied or renamed.
fn prepare(
    connection: &mut Connection,
    version: usize,
    data_dir: &Path,
    file_name: &str,
) -> Result<String> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    MIGRATIONS[version..].iter().try_for_each(|step| transaction.execute_batch(step))?;
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    let identity = match read_identity(&transaction, MIGRATIONS.len())? {
        Some((identity, owner)) if owner == file_name => identity,
        former => {
            let identity = uuid::Uuid::new_v4().simple().to_string();
            if let Some((former, _)) = former {
                copy_objects(
                    &transaction,
                    &store_of(data_dir, &former),
                    &store_of(data_dir, &identity),
                )?;
            }
            transaction.execute("DELETE FROM identity", [])?;
            transaction.execute("INSERT INTO identity VALUES (?, ?)", (&identity, file_name))?;
            identity
        }
    };
    transaction.commit()?;
    Ok(identity)
}

fn copy_objects(connection: &Connection, from: &Store, to: &Store) -> Result<()> {
    for (id, _) in objects::in_use(connection)? {
        // One that is lost already stays lost, and is reported when a session needs it.
        if let Err(error @ StoreError::Io { .. }) = to.copy_from(from, id) {
            return Err(error.into());
        }
    }
    Ok(())
}

fn store_of(data_dir: &Path, identity: &str) -> Store {
    Store::new(data_dir.join(STORES).join(identity))
}

pub(crate) fn private_file(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true).truncate(false).open(path)
}

/// A value that is kept in a column as JSON.
struct Json<T>(T);

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign<'_>) -> rusqlite::Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?
            .into_sql(column)
    }
}

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

/// Collects the rows of a query.
fn rows<T, C: FromIterator<T>>(
    connection: &Connection,
    sql: &str,
    parameters: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
) -> Result<C> {
    Ok(connection.prepare_cached(sql)?.query_map(parameters, read)?.collect::<Result<_, _>>()?)
}

/// Runs a statement, and says whether it changed any row.
fn change(connection: &Connection, sql: &str, parameters: impl rusqlite::Params) -> Result<bool> {
    Ok(connection.prepare_cached(sql)?.execute(parameters)? > 0)
}

/// What SQLite finds wrong with the file.
pub(crate) fn damage(connection: &Connection) -> Result<Vec<String>> {
    let sql = "SELECT integrity_check FROM pragma_integrity_check WHERE integrity_check <> 'ok'
               UNION SELECT 'a row of ' || \"table\" || ' has lost its session' FROM pragma_foreign_key_check";
    rows(connection, sql, [], |row| row.get(0))
}
