//! A ZIP file, read in memory and within the limits on containers.

use std::io::{Cursor, Read, Write};

use attache_model::document::{FileBytes, MAX_MEMBERS, MAX_UNPACKED_BYTES, ParseError};
use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// A ZIP file whose directory is within the limits.
#[derive(Debug)]
pub(crate) struct Package(ZipArchive<Cursor<Shared>>);

#[derive(Debug)]
struct Shared(FileBytes);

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
        let archive = ZipArchive::new(Cursor::new(Shared(file))).map_err(refusal)?;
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
        let mut copy = ZipWriter::new(Cursor::new(Vec::new()));
        store(&mut copy, path, contents).map_err(refusal)?;
        let replaced = self.0.index_for_name(path);
        for index in (0..self.0.len()).filter(|&index| Some(index) != replaced) {
            let file = self.0.by_index_raw(index).map_err(refusal)?;
            copy.raw_copy_file(file).map_err(refusal)?;
        }
        Ok(copy.finish().map_err(refusal)?.into_inner())
    }
}

/// A ZIP file of these paths and contents, for a library that takes only packages.
pub(crate) fn pack<'a>(
    files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
) -> Result<Vec<u8>, ParseError> {
    let mut package = ZipWriter::new(Cursor::new(Vec::new()));
    for (path, contents) in files {
        store(&mut package, path, contents).map_err(refusal)?;
    }
    Ok(package.finish().map_err(refusal)?.into_inner())
}

fn store(
    package: &mut ZipWriter<Cursor<Vec<u8>>>,
    path: &str,
    contents: &[u8],
) -> Result<(), ZipError> {
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    package.start_file(path, options)?;
    Ok(package.write_all(contents)?)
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
