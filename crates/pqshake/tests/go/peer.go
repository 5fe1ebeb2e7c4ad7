// One TLS 1.3 connection on Go's crypto/tls, with X25519MLKEM768 alone and a chain on both sides.
//
// With an address it is a client. Without one it is a server, and prints its own. Either sends a
// greeting once the handshake is complete. The chain is in the current folder.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"log"
	"net"
	"os"
	"time"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	time.AfterFunc(time.Minute, func() { log.Fatal("the peer never finished") })
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(must(os.ReadFile("ca.pem")))
	config := &tls.Config{
		MinVersion:       tls.VersionTLS13,
		CurvePreferences: []tls.CurveID{tls.X25519MLKEM768},
		Certificates:     []tls.Certificate{must(tls.LoadX509KeyPair("chain.pem", "key.pem"))},
		ServerName:       "localhost",
		RootCAs:          roots,
		ClientCAs:        roots,
		ClientAuth:       tls.RequireAndVerifyClientCert,
	}

	var connection net.Conn
	if len(os.Args) > 1 {
		connection = must(tls.Dial("tcp", os.Args[1], config))
	} else {
		listener := must(tls.Listen("tcp", "127.0.0.1:0", config))
		fmt.Println(listener.Addr())
		connection = must(listener.Accept())
	}
	must(connection.Write([]byte("from Go")))
	answer := make([]byte, 100)
	fmt.Println(string(answer[:must(connection.Read(answer))]))
}
