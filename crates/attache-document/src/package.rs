//! A ZIP file, read in memory and within the limits on containers.

use std::io::{Cursor, Read, Seek, Write};

use attache_model::document::{FileBytes, MAX_MEMBERS, MAX_UNPACKED_BYTES, ParseError};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// A ZIP file whose directory is within the limits.
#[derive(Debug)]
pub(crate) struct Package(ZipArchive<Cursor<Shared>>);

/// A file for a reader that must own what it reads.
#[derive(Debug)]
pub(crate) struct Shared(pub(crate) FileBytes);

impl AsRef<[u8]> for Shared {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

/// A file as the directory lists it.
#[derive(Debug)]
pub(crate) struct Entry {
    pub(crate) index: usize,
    pub(crate) name: String,
    pub(crate) bytes: u64,
    pub(crate) is_encrypted: bool,
}

impl Package {
    /// Reads the directory, and unpacks nothing.
    pub(crate) fn open(file: FileBytes) -> Result<Self, ParseError> {
        let starts_with_member = file.starts_with(b"PK\x03\x04");
        let archive = ZipArchive::new(Cursor::new(Shared(file))).map_err(refusal)?;
        // With its own directory cut off, the library settles for that of a ZIP file stored in it.
        if starts_with_member && archive.offset() > 0 {
            return Err(ParseError::damaged("its directory is missing"));
        }
        within_limit(archive.len() as u64, MAX_MEMBERS as u64, "members")?;
        let entries = (0..archive.len()).filter_map(|index| archive.by_index_data(index).ok());
        let bytes = entries.fold(0, |total, entry| entry.size().saturating_add(total));
        within_limit(bytes, MAX_UNPACKED_BYTES, "bytes once unpacked")?;
        Ok(Self(archive))
    }

    /// Its files, without folders and symbolic links.
    pub(crate) fn files(&self) -> impl Iterator<Item = Entry> {
        (0..self.0.len()).filter_map(|index| {
            let entry = self.0.by_index_data(index).ok().filter(|entry| entry.is_file())?;
            let name = entry.name().unwrap_or_else(|_| String::from_utf8_lossy(entry.name_raw()));
            let name = name.into_owned();
            Some(Entry { index, name, bytes: entry.size(), is_encrypted: entry.encrypted() })
        })
    }

    /// Unpacks a file. One that runs past its stated size is damaged, so the limits hold.
    pub(crate) fn unpack(&mut self, index: usize) -> Result<Vec<u8>, ParseError> {
        let entry = self.0.by_index_data(index).map_err(refusal)?;
        if entry.encrypted() {
            return Err(ParseError::Encrypted);
        }
        if !matches!(entry.compression(), CompressionMethod::Stored | CompressionMethod::Deflated) {
            let what = "compressed by another method than Deflate".to_owned();
            return Err(ParseError::Unsupported { what });
        }
        let file = self.0.by_index(index).map_err(refusal)?;
        let stated = file.size();
        let mut contents = Vec::new();
        // The checksum is tested at the file's end, which only a read past its last byte meets.
        file.take(stated + 1).read_to_end(&mut contents).map_err(ParseError::damaged)?;
        if contents.len() as u64 != stated {
            return Err(ParseError::damaged(format!("a member is not the {stated} bytes stated")));
        }
        Ok(contents)
    }

    /// The file at `path`, if there is one.
    pub(crate) fn find(&mut self, path: &str) -> Result<Option<Vec<u8>>, ParseError> {
        self.0.index_for_name(path).map(|index| self.unpack(index)).transpose()
    }

    /// The text of the file at `path`, if there is one.
    pub(crate) fn find_text(&mut self, path: &str) -> Result<Option<String>, ParseError> {
        Ok(self.find(path)?.map(|file| encoding_rs::UTF_8.decode(&file).0.into_owned()))
    }

    /// The text of a file that the document cannot do without.
    pub(crate) fn text(&mut self, path: &str) -> Result<String, ParseError> {
        self.find_text(path)?.ok_or_else(|| ParseError::damaged(format!("{path} is missing")))
    }

    /// A copy of the whole in which the file at `path` holds `contents`.
    pub(crate) fn replacing(&mut self, path: &str, contents: &[u8]) -> Result<Vec<u8>, ParseError> {
        let is_replaced = |name: &str| name == path;
        repack(&mut self.0, is_replaced, [(path, contents)]).map_err(refusal)
    }
}

/// A copy of `original` without the files that are replaced, and with `replacements`.
pub(crate) fn repack<'a>(
    original: &mut ZipArchive<impl Read + Seek>,
    is_replaced: impl Fn(&str) -> bool,
    replacements: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<Vec<u8>, ZipError> {
    let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
    for index in 0..original.len() {
        let file = original.by_index_raw(index)?;
        if !file.name().is_ok_and(|name| is_replaced(&name)) {
            copy.raw_copy_file(file)?;
        }
    }
    finish(copy, replacements)
}

/// A ZIP file of these paths and contents, for a library that takes only packages.
pub(crate) fn pack<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<Vec<u8>, ParseError> {
    finish(ZipWriter::new(Cursor::new(Vec::new())), files).map_err(refusal)
}

fn finish<'a>(
    mut package: ZipWriter<Cursor<Vec<u8>>>,
    last_files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<Vec<u8>, ZipError> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (path, contents) in last_files {
        package.start_file(path, options)?;
        package.write_all(contents)?;
    }
    Ok(package.finish()?.into_inner())
}

/// Refuses a count of `unit` that is over its limit.
pub(crate) fn within_limit(actual: u64, limit: u64, unit: &str) -> Result<(), ParseError> {
    if actual > limit {
        return Err(ParseError::TooLarge { actual, limit, unit: unit.to_owned() });
    }
    Ok(())
}

fn refusal(error: ZipError) -> ParseError {
    match error {
        ZipError::UnsupportedArchive(_) => ParseError::failed(error),
        other => ParseError::damaged(other),
    }
}
