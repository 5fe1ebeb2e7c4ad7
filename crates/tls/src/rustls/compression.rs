//! Certificate compression (RFC 8879) for rustls: its own zlib and Brotli, and OpenSSL's Zstandard, which it lacks.

use pqshake_catalogue::Compression;
use rustls::CertificateCompressionAlgorithm;
use rustls::compress::{self, CertCompressor, CertDecompressor, DecompressionFailed};

use super::hook_state::SEEN;
use crate::Error;
use crate::names::Seen;

type Codec = (&'static dyn CertCompressor, &'static dyn CertDecompressor);

fn codec(algorithm: Compression) -> Result<Codec, Error> {
    match algorithm {
        Compression::Zlib => Ok((compress::ZLIB_COMPRESSOR, &Noting(compress::ZLIB_DECOMPRESSOR))),
        Compression::Brotli => Ok((compress::BROTLI_COMPRESSOR, &Noting(compress::BROTLI_DECOMPRESSOR))),
        #[cfg(openssl_compression)]
        Compression::Zstd => Ok((&zstd::Zstd, &Noting(&zstd::Zstd))),
        _ => Err(Error::Unsupported(format!("this build has no {} for rustls", algorithm.name()))),
    }
}

/// What a server compresses with. rustls compresses a chain once, and caches the result.
pub(super) fn compressors(algorithms: &[Compression]) -> Result<Vec<&'static dyn CertCompressor>, Error> {
    algorithms.iter().map(|&algorithm| Ok(codec(algorithm)?.0)).collect()
}

/// What a client offers.
pub(super) fn decompressors(algorithms: &[Compression]) -> Result<Vec<&'static dyn CertDecompressor>, Error> {
    algorithms.iter().map(|&algorithm| Ok(codec(algorithm)?.1)).collect()
}

/// A decompressor that notes its use, which rustls does not report.
#[derive(Debug)]
struct Noting(&'static dyn CertDecompressor);

impl CertDecompressor for Noting {
    fn decompress(&self, input: &[u8], output: &mut [u8]) -> Result<(), DecompressionFailed> {
        let compression = Compression::with_code_point(self.algorithm().into());
        SEEN.set(Seen { compression, ..SEEN.get() });
        self.0.decompress(input, output)
    }

    fn algorithm(&self) -> CertificateCompressionAlgorithm {
        self.0.algorithm()
    }
}

#[cfg(openssl_compression)]
mod zstd {
    use rustls::compress::{CompressionFailed, CompressionLevel};

    use super::*;
    use crate::openssl::zstd;

    #[derive(Debug)]
    pub struct Zstd;

    impl CertCompressor for Zstd {
        fn compress(&self, input: Vec<u8>, _: CompressionLevel) -> Result<Vec<u8>, CompressionFailed> {
            // This is more than Zstandard adds to input that it cannot shrink.
            let mut output = vec![0; input.len() + input.len() / 128 + 128];
            let length = zstd::compress(&input, &mut output).ok_or(CompressionFailed)?;
            output.truncate(length);
            Ok(output)
        }

        fn algorithm(&self) -> CertificateCompressionAlgorithm {
            CertificateCompressionAlgorithm::Zstd
        }
    }

    impl CertDecompressor for Zstd {
        fn decompress(&self, input: &[u8], output: &mut [u8]) -> Result<(), DecompressionFailed> {
            if zstd::expand(input, output) == Some(output.len()) { Ok(()) } else { Err(DecompressionFailed) }
        }

        fn algorithm(&self) -> CertificateCompressionAlgorithm {
            CertificateCompressionAlgorithm::Zstd
        }
    }
}
