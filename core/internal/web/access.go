// Package web has what langkern's two HTTP servers share: who may call them, and how they reply and shut down.
package web

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Access says whom a server answers.
type Access struct {
	// Token, if set, must come with every request under /v1.
	Token string
	// With no token, and without AnyHost, a request must be for localhost, an IP address or one of Hosts. A web page
	// could otherwise reach a server on loopback by pointing its own name at it, which is known as DNS rebinding.
	AnyHost bool
	Hosts   []string
}

// contentSecurityPolicy lets the page load only its own files, and keeps other sites from framing it.
const contentSecurityPolicy = "default-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; " +
	"frame-ancestors 'none'"

// protectFromOtherSites sets the security headers, and refuses what a browser sends on behalf of another site.
func protectFromOtherSites(next http.Handler) http.Handler {
	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Content-Security-Policy", contentSecurityPolicy)
		if err := crossOrigin.Check(r); err != nil {
			WriteError(w, http.StatusForbidden, "another site's page may not call this server")
			return
		}
		next.ServeHTTP(w, r)
	})
}

// Authorize requires the server's token if it has one, and otherwise an allowed host.
func (a Access) Authorize(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		host := (&url.URL{Host: r.Host}).Hostname()
		switch {
		case a.Token != "" && !hasBearerToken(r, a.Token):
			w.Header().Set("WWW-Authenticate", "Bearer")
			WriteError(w, http.StatusUnauthorized, "send the server's token as Authorization: Bearer TOKEN")
		case a.Token == "" && !a.allowsHost(host):
			WriteError(w, http.StatusForbidden, fmt.Sprintf(
				"the host %.100q is not allowed; start the server with --allow-host, or with a token", host))
		default:
			next(w, r)
		}
	}
}

// hasBearerToken compares hashes in constant time, so that its timing reveals neither the token nor its length.
func hasBearerToken(r *http.Request, token string) bool {
	scheme, sent, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	got := sha256.Sum256([]byte(strings.TrimSpace(sent)))
	want := sha256.Sum256([]byte(token))
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

func (a Access) allowsHost(host string) bool {
	if a.AnyHost || net.ParseIP(host) != nil || strings.EqualFold(host, "localhost") {
		return true
	}
	return slices.ContainsFunc(a.Hosts, func(allowed string) bool { return strings.EqualFold(allowed, host) })
}
