//! Apache's configuration and command. It runs with prefork.

use std::process::Command;
use std::time::Duration;
use std::{fs, io};

use pqshake_catalogue::Ech;
use pqshake_results::{Handshake, Http, Peer, Program};

use super::{CLIENT_ROOT_FILE, Instance, LOG_FILE, PID_FILE, unsupported, with_libraries};

/// Where builds keep their modules, counted from the binary's folder.
const MODULE_FOLDERS: [&str; 5] =
    ["../modules", "../lib/apache2/modules", "../lib64/httpd/modules", "../lib/httpd/modules", "../libexec/apache2"];
const MODULES: [&str; 6] = ["mpm_prefork", "unixd", "log_config", "authz_core", "socache_shmcb", "ssl"];

/// Apache's own limit on its processes. A connection takes one for as long as it is open.
pub(crate) const MAX_PROCESSES: usize = 256;
const PROCESSES_PER_CORE: usize = 32;

/// Writes Apache's configuration, and returns the command that starts it.
pub(super) fn command(instance: &Instance, program: &Program, _: &mut Peer) -> io::Result<Command> {
    let cell = &instance.spec.job.cell;
    if cell.http != Http::One || cell.handshake == Handshake::Early {
        return unsupported("Apache with prefork has HTTP/1.1 alone, and no 0-RTT; use nginx or the built-in server");
    }
    if cell.chain.ocsp || !cell.chain.compression.is_none() || cell.ech == Some(Ech::On) {
        return unsupported("pqshake cannot give Apache a staple, compression or ECH; use the built-in server");
    }
    let binary = program.binary.canonicalize()?;
    let folders = MODULE_FOLDERS.map(|folder| binary.with_file_name(folder));
    if let Some(modules) = folders.iter().find(|folder| folder.join("mod_ssl.so").exists()) {
        std::os::unix::fs::symlink(modules, instance.folder.join("modules"))?;
    }
    fs::write(instance.folder.join("user.conf"), program.config.as_deref().unwrap_or_default())?;
    fs::write(instance.folder.join("httpd.conf"), config(instance))?;
    let mut command = with_libraries(program)?;
    command.arg("-d").arg(instance.folder).args(["-f", "httpd.conf", "-DFOREGROUND"]);
    Ok(command)
}

/// The versions of Apache and its OpenSSL. It names them only in the log, once its first processes are up.
pub(super) fn software(log: impl Fn() -> String) -> Option<String> {
    (0..400).find_map(|_| {
        std::thread::sleep(Duration::from_millis(5));
        Some(log().split_once("AH00163: ")?.1.split_once(" configured")?.0.replace("OpenSSL/", "OpenSSL "))
    })
}

fn config(instance: &Instance) -> String {
    let (job, address) = (instance.spec.job, instance.address);
    let is_there = |name: &&str| instance.folder.join(format!("modules/mod_{name}.so")).exists();
    let load =
        |name| format!("<IfModule !{name}_module>\nLoadModule {name}_module modules/mod_{name}.so\n</IfModule>\n");
    let modules: String = MODULES.into_iter().filter(is_there).map(load).collect();
    let first =
        job.cell.network.path().map_or(MAX_PROCESSES.min(PROCESSES_PER_CORE * instance.spec.cores), |_| MAX_PROCESSES);
    let demand = format!("SSLVerifyClient require\nSSLVerifyDepth 64\nSSLCACertificateFile {CLIENT_ROOT_FILE}");
    let (mutual, group) = (job.client_chain.as_ref().map_or("", |_| &demand), &job.kex.about.tls_name);
    format!(
        "{modules}ServerName localhost
PidFile {PID_FILE}
ErrorLog {LOG_FILE}
ErrorLogFormat \"%M\"
DefaultRuntimeDir .
Mutex file:.
User #65534
Group #65534
Listen {address}
ListenBacklog 4096
StartServers {first}
MaxSpareServers {MAX_PROCESSES}
MaxKeepAliveRequests 0
DocumentRoot pages
Include user.conf
<VirtualHost {address}>
SSLEngine on
SSLProtocol -all +TLSv1.3
SSLOpenSSLConfCmd Groups {group}
SSLCertificateFile chain.pem
SSLCertificateKeyFile key.pem
{mutual}
</VirtualHost>
"
    )
}
