// HTTP/3 on quic-go, with X25519MLKEM768 alone and the chain in the current folder.
//
// With a URL it is a client: it fetches that twice on fresh connections, the second time as 0-RTT, and prints what
// it saw. Without one it is a server, which prints its own URL and writes a line to requests.log for each request.
// It answers /hints with 103 Early Hints at once, and with the page 300 ms later. For /api it writes the method, the
// host, two headers and the digest of the body to api.log.
package main

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/url"
	"os"
	"time"

	"github.com/quic-go/quic-go"
	"github.com/quic-go/quic-go/http3"
)

var (
	retry = flag.Bool("retry", false, "validate each new address with a Retry")
	early = flag.Bool("early", false, "accept 0-RTT")
	onTCP = flag.Bool("tcp", false, "serve HTTP/1.1 and HTTP/2 instead")
	alpn  = flag.String("alpn", http3.NextProtoH3, "the one protocol to offer")
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	flag.Parse()
	time.AfterFunc(5*time.Minute, func() { log.Fatal("the peer never finished") })
	config := &tls.Config{CurvePreferences: []tls.CurveID{tls.X25519MLKEM768}, NextProtos: []string{*alpn}}
	if flag.NArg() == 0 {
		serve(config)
		return
	}
	config.ServerName, config.RootCAs = "localhost", x509.NewCertPool()
	config.RootCAs.AppendCertsFromPEM(must(os.ReadFile("ca.pem")))
	config.ClientSessionCache = tls.NewLRUClientSessionCache(1)
	for _, method := range []string{http.MethodGet, http3.MethodGet0RTT} {
		fetch(config, method, must(url.Parse(flag.Arg(0))))
	}
}

func fetch(config *tls.Config, method string, page *url.URL) {
	patient := &quic.Config{HandshakeIdleTimeout: time.Minute}
	connection := must(quic.DialAddrEarly(context.Background(), page.Host, config, patient))
	client := (&http3.Transport{}).NewClientConn(connection)
	response := must(client.RoundTrip(must(http.NewRequest(method, page.String(), nil))))
	length := must(io.Copy(io.Discard, response.Body))
	<-connection.HandshakeComplete()
	state := connection.ConnectionState()
	fmt.Println(response.Status, length, state.TLS.CurveID, state.TLS.DidResume, state.Used0RTT)
	must(0, connection.CloseWithError(quic.ApplicationErrorCode(http3.ErrCodeNoError), ""))
}

func serve(config *tls.Config) {
	config.Certificates = []tls.Certificate{must(tls.LoadX509KeyPair("chain.pem", "key.pem"))}
	requests := must(os.Create("requests.log"))
	api := must(os.Create("api.log"))
	handler := http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		must(fmt.Fprintln(requests, request.Proto, request.TLS.CurveID))
		if request.URL.Path == "/api" {
			// The client resets connections that are open when a load test ends.
			if body, err := io.ReadAll(request.Body); err == nil {
				token, agent := request.Header["Authorization"], request.Header["User-Agent"]
				must(fmt.Fprintf(api, "%s %s %s %s %x\n", request.Method, request.Host, token, agent, sha256.Sum256(body)))
			}
		}
		if request.URL.Path == "/hints" {
			response.WriteHeader(http.StatusEarlyHints)
			time.Sleep(300 * time.Millisecond)
		}
		must(response.Write(make([]byte, 50_000)))
	})
	if *onTCP {
		config.NextProtos = nil
		listener := must(net.Listen("tcp", "127.0.0.1:0"))
		fmt.Printf("https://%s/\n", listener.Addr())
		log.Fatal((&http.Server{Handler: handler, TLSConfig: config}).ServeTLS(listener, "", ""))
	}
	transport := quic.Transport{
		Conn:                must(net.ListenPacket("udp", "127.0.0.1:0")),
		VerifySourceAddress: func(net.Addr) bool { return *retry },
	}
	listener := must(transport.ListenEarly(config, &quic.Config{Allow0RTT: *early}))
	fmt.Printf("https://%s/\n", listener.Addr())
	server := http3.Server{Handler: handler}
	log.Fatal(server.ServeListener(listener))
}
