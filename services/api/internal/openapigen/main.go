// Openapigen prints the OpenAPI 3 description of the REST API.
//
//	buf build --as-file-descriptor-set -o - | openapigen proto/http.yaml proto/openapi3.yaml
//
// The first file gives each RPC its route, and the second is the document to which those routes are added.
// No general converter would do, because what may be null or absent is decided by the gateway's codec.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"

	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/descriptorpb"
)

type object = map[string]any

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: openapigen RULES BASE <DESCRIPTORS")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(rulesFile, baseFile string) error {
	var rules struct{ HTTP struct{ Rules []rule } }
	var document object
	protos, err := readDescriptors(os.Stdin)
	if err := errors.Join(err, readYAML(rulesFile, &rules), readYAML(baseFile, &document)); err != nil {
		return err
	}
	g := generator{protos: protos, paths: child(document, "paths"), schemas: child(child(document, "components"), "schemas")}
	for _, rule := range rules.HTTP.Rules {
		if err := g.addRoute(rule); err != nil {
			return fmt.Errorf("%s: %w", rule.Selector, err)
		}
	}
	g.completeOperations()
	if err := g.defineReferenced(document); err != nil {
		return err
	}
	out := json.NewEncoder(os.Stdout)
	out.SetEscapeHTML(false)
	out.SetIndent("", "\t")
	return out.Encode(document)
}

// A generator adds to the paths and the schemas of a document.
type generator struct {
	protos         *protoregistry.Files
	paths, schemas object
}

func readDescriptors(r io.Reader) (*protoregistry.Files, error) {
	data, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	var set descriptorpb.FileDescriptorSet
	if err := proto.Unmarshal(data, &set); err != nil {
		return nil, fmt.Errorf("reading the descriptors: %w", err)
	}
	return protodesc.NewFiles(&set)
}

func readYAML(path string, target any) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := yaml.Unmarshal(data, target); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// child returns the object at a key, which it adds if there is none.
func child(parent object, key string) object {
	if parent[key] == nil {
		parent[key] = object{}
	}
	return parent[key].(object)
}

func ref(section, name string) object { return object{"$ref": "#/components/" + section + "/" + name} }
