// Package provider reaches models through their makers' SDKs. It only translates: what is done about a failure is
// decided elsewhere, so the SDKs' own retries are off. They would repeat a request for an exhausted quota, and would
// not repeat one whose stream broke.
//
// The SDKs are slow to compile. Only lodestar-worker's main imports this package, and it is tested through that
// program.
package provider

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"lodestar/internal/worker/model"
)

// Open returns the model at an endpoint. It takes no key or address from the environment.
func Open(e model.Endpoint) model.Model {
	if e.Provider == model.Anthropic {
		return newAnthropic(e)
	}
	return newOpenAI(e)
}

// exchange is one HTTP request of an SDK. It keeps the response for failure, and gives up on a server that stalls.
type exchange struct {
	stall    time.Duration
	response *http.Response
	// refusal is the body of a response that is no stream.
	refusal []byte
}

// Do implements the SDKs' HTTPClient. It follows no redirect, which would take the key to another host.
func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	const longestRefusal = 1 << 20
	ctx, cancel := context.WithCancelCause(req.Context())
	watchdog := time.AfterFunc(x.stall, func() { cancel(fmt.Errorf("the server sent nothing for %s", x.stall)) })
	release := func() { watchdog.Stop(); cancel(nil) }
	res, err := http.DefaultTransport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		release()
		return nil, fmt.Errorf("cannot reach %s: %w", req.URL.Host, err)
	}
	x.response = res
	res.Body = watched{ReadCloser: res.Body, alive: func() { watchdog.Reset(x.stall) }, release: release}
	if res.StatusCode != http.StatusOK {
		defer func() { _ = res.Body.Close() }()
		x.refusal, _ = io.ReadAll(io.LimitReader(res.Body, longestRefusal)) // the status says enough
		return nil, fmt.Errorf("status %d", res.StatusCode)
	}
	return res, nil
}

// failure describes a stream that ended with err, or with nil before its last event. event is the provider's error
// event.
func (x *exchange) failure(err error, event []byte) error {
	switch {
	case event != nil:
		return model.Classify(http.StatusOK, nil, event)
	case x.response == nil:
		return &model.Error{Fault: model.Broken, Message: fmt.Sprint(err)}
	case x.response.StatusCode != http.StatusOK:
		return model.Classify(x.response.StatusCode, x.response.Header, x.refusal)
	case err == nil:
		err = fmt.Errorf("it ended too soon, and was of type %q", x.response.Header.Get("Content-Type"))
	}
	return &model.Error{Fault: model.Broken, Message: "the provider's stream broke: " + err.Error()}
}

type watched struct {
	io.ReadCloser
	alive, release func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.alive()
	return w.ReadCloser.Read(p)
}

func (w watched) Close() error {
	defer w.release()
	return w.ReadCloser.Close()
}
