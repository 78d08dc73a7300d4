// Package loopback keeps an HTTP server to this machine, and away from the web pages that its browser shows.
package loopback

import (
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

func isLocal(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.IsLoopback()
}

// Listen listens on HOST:PORT, and refuses any host but a loopback one. A missing host means 127.0.0.1.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, fmt.Errorf("%q is not an address such as 127.0.0.1:8080", address)
	}
	if host == "" || strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	if !isLocal(host) {
		return nil, fmt.Errorf("%q is not a loopback address: use 127.0.0.1, and a tunnel to reach it from elsewhere", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

// Guard refuses a request whose Host is not this machine, as after DNS rebinding, and one from another origin.
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch origin := r.Header.Get("Origin"); {
		case !isLocal((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "the Host header does not name this machine", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "requests from other origins are refused", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}
