// Methodgen prints an SDK's methods, one for each operation of the OpenAPI 3 file that a program would call.
//
//	methodgen TEMPLATE <belfry.openapi.json
//
// Other generators make the types. Those that also make methods write hundreds of files, and know nothing of paging.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"text/template"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: methodgen TEMPLATE <OPENAPI")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(templateFile string) error {
	var d document
	if err := json.NewDecoder(os.Stdin).Decode(&d); err != nil {
		return fmt.Errorf("reading the OpenAPI file: %w", err)
	}
	methods, err := d.methods()
	if err != nil {
		return err
	}
	functions := template.FuncMap{"snake": snake, "camel": camel, "pythonName": pythonName, "replace": strings.ReplaceAll, "trimPrefix": strings.TrimPrefix}
	t, err := template.New(filepath.Base(templateFile)).Funcs(functions).ParseFiles(templateFile)
	if err != nil {
		return err
	}
	return t.Execute(os.Stdout, methods)
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

func snake(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_$2")) }

func camel(name string) string {
	words := strings.Split(snake(name), "_")
	for i := 1; i < len(words); i++ {
		words[i] = strings.ToUpper(words[i][:1]) + words[i][1:]
	}
	return strings.Join(words, "")
}

// pythonName avoids the one keyword that is the name of a parameter.
func pythonName(name string) string {
	if name == "from" {
		return "from_"
	}
	return name
}
