package rpc

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"sync"
	"time"

	"github.com/belfry-scheduler/belfry/services/internal/fault"
)

// reloadEvery is how soon a certificate that was renewed on disk is used.
const reloadEvery = time.Minute

// TLS is the flags that encrypt a service's ports, and its calls to another.
type TLS struct {
	TLSCert   string `name:"tls-cert" type:"path" placeholder:"FILE" help:"A PEM certificate. With one, every port but that of the metrics speaks TLS."`
	TLSKey    string `name:"tls-key" type:"path" placeholder:"FILE" help:"Its key."`
	TLSCA     string `name:"tls-ca" type:"path" placeholder:"FILE" help:"The authority of other services' and clients' certificates. Default: the system's."`
	MutualTLS bool   `name:"mutual-tls" help:"Refuse gRPC clients that have no certificate from --tls-ca."`
}

// ServerConfig returns nil where there is no certificate. Only gRPC asks for a client's, since browsers have none.
func (t TLS) ServerConfig(forGRPC bool) (*tls.Config, error) {
	switch {
	case t.MutualTLS && (t.TLSCA == "" || t.TLSCert == ""):
		return nil, fault.Invalid("--mutual-tls", "needs --tls-cert, --tls-key and --tls-ca")
	case t.TLSCert+t.TLSKey == "":
		return nil, nil
	}
	certificate, authority, err := t.load()
	if err != nil {
		return nil, err
	}
	config := &tls.Config{
		NextProtos:     []string{"h2", "http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return certificate(), nil },
	}
	if forGRPC && t.MutualTLS {
		config.ClientAuth, config.ClientCAs = tls.RequireAndVerifyClientCert, authority
	}
	return config, nil
}

// ClientConfig returns what a client needs to trust TLSCA and to show its own certificate, if it has one.
func (t TLS) ClientConfig() (*tls.Config, error) {
	certificate, authority, err := t.load()
	return &tls.Config{
		RootCAs:              authority,
		GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return certificate(), nil },
	}, err
}

func (t TLS) load() (certificate func() *tls.Certificate, authority *x509.CertPool, err error) {
	if t.TLSCA != "" {
		pem, err := os.ReadFile(t.TLSCA)
		if authority = x509.NewCertPool(); err != nil || !authority.AppendCertsFromPEM(pem) {
			return nil, nil, fault.Invalid("--tls-ca", "%s is not a readable file of PEM certificates", t.TLSCA)
		}
	}
	if t.TLSCert+t.TLSKey == "" {
		return func() *tls.Certificate { return &tls.Certificate{} }, authority, nil
	}
	pair, err := tls.LoadX509KeyPair(t.TLSCert, t.TLSKey)
	if err != nil {
		return nil, nil, fault.Invalid("--tls-cert and --tls-key", "%v", err)
	}
	var mu sync.Mutex
	current, loaded := &pair, time.Now()
	return func() *tls.Certificate {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(loaded) > reloadEvery {
			// Halfway through a renewal the two files do not match, and the old pair has to do.
			if pair, err := tls.LoadX509KeyPair(t.TLSCert, t.TLSKey); err == nil {
				current, loaded = &pair, time.Now()
			}
		}
		return current
	}, authority, nil
}
