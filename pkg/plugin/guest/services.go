package guest

import (
	"encoding/json"
	"errors"
)

// An Entry is a key with its value, as the kv service takes and gives them.
type Entry struct {
	Key string `json:"key"`
	// Value is nil where there is none.
	Value []byte `json:"value"`
}

// Get returns what the plugin stored under key for the task's owner, or nil. It needs the kv service.
func Get(key string) ([]byte, error) {
	var found Entry
	err := call("kv.get", Entry{Key: key}, &found)
	return found.Value, err
}

// Set stores a value for later runs of the same owner's tasks. Nil deletes it. It needs the kv service.
func Set(key string, value []byte) error {
	return call("kv.set", Entry{Key: key, Value: value}, nil)
}

// Secret returns one of the secrets that the task lists. It needs the secrets service.
func Secret(name string) (value string, err error) {
	err = call("secrets.get", name, &value)
	return value, err
}

// A Request is an HTTP request for the host to make.
type Request struct {
	// Method defaults to GET.
	Method string              `json:"method"`
	URL    string              `json:"url"`
	Header map[string][]string `json:"header"`
	Body   []byte              `json:"body"`
}

// A Response is the whole answer to a Request.
type Response struct {
	Status int                 `json:"status"`
	Header map[string][]string `json:"header"`
	Body   []byte              `json:"body"`
}

// Fetch makes a request to one of the manifest's http_origins. It needs the http service.
func Fetch(request Request) (response Response, err error) {
	err = call("http.fetch", request, &response)
	return response, err
}

// A Call is a request to the host.
type Call struct {
	Method string          `json:"method"`
	Input  json.RawMessage `json:"input"`
}

func call(method string, input, output any) error {
	encoded, err := json.Marshal(input)
	if err != nil {
		return err
	}
	request, err := json.Marshal(Call{Method: method, Input: encoded})
	if err != nil {
		return err
	}
	result := Result{Output: output}
	if err := json.Unmarshal(exchange(request), &result); err != nil {
		return err
	}
	if result.Error != "" {
		return errors.New(result.Error)
	}
	return nil
}
