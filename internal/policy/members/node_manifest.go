package members

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"path"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"
	"go.yaml.in/yaml/v3"
)

// A packageJSON is what matters here of a package.json. The lists of dependencies
// stay unparsed until all names are known, since most name no member.
type packageJSON struct {
	Name           string         `json:"name"`
	PackageManager string         `json:"packageManager"`
	Workspaces     jsontext.Value `json:"workspaces"`
	Dependencies   jsontext.Value `json:"dependencies"`
	Dev            jsontext.Value `json:"devDependencies"`
	Optional       jsontext.Value `json:"optionalDependencies"`
	Peer           jsontext.Value `json:"peerDependencies"`
}

// asNodeDoes takes what JSON.parse takes.
func asNodeDoes() json.Options {
	return json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

func (p *nodePackage) parse(allowsComments bool) error {
	m := p.manifest
	// That parser has no limit on nesting, and no real manifest comes near this one.
	const maxBrackets = 10_000
	if allowsComments && bytes.Count(m.data, []byte("["))+bytes.Count(m.data, []byte("{")) < maxBrackets {
		if standard, err := hujson.Standardize(bytes.Clone(m.data)); err == nil {
			m.data = standard
		}
	}
	err := json.Unmarshal(m.data, &p.packageJSON, asNodeDoes())
	if syntax, isSyntax := errors.AsType[*jsontext.SyntacticError](err); isSyntax {
		return m.refuseAt(m.positionOf(int(syntax.ByteOffset)), "this is not JSON: %v", syntax.Err)
	}
	if wrong, isWrongType := errors.AsType[*json.SemanticError](err); isWrongType && wrong.JSONPointer != "" {
		return m.refuseAt(m.positionOf(int(wrong.ByteOffset)), "%q must be a string", wrong.JSONPointer.LastToken())
	}
	if err != nil || jsontext.Value(m.data).Kind() != '{' {
		return m.refuse("it does not hold a JSON object")
	}
	m.data = nil
	return nil
}

// name goes by the folder if the package has none, as npm does.
func (p *nodePackage) name() string {
	if p.Name != "" {
		return p.Name
	}
	if scope := path.Base(path.Dir(p.folder)); strings.HasPrefix(scope, "@") {
		return scope + "/" + path.Base(p.folder)
	}
	return path.Base(p.folder)
}

// workspaces returns the patterns, which are a list or else an object's "packages".
func (p *nodePackage) workspaces() (patterns []string, err error) {
	var long struct {
		Packages []string `json:"packages"`
	}
	switch {
	case len(p.Workspaces) == 0:
	case json.Unmarshal(p.Workspaces, &long, asNodeDoes()) == nil:
		patterns = long.Packages
	case json.Unmarshal(p.Workspaces, &patterns, asNodeDoes()) != nil:
		err = p.manifest.refuse(`"workspaces" must be a list of patterns, such as ["packages/*"]`)
	}
	return patterns, err
}

// dependencies yields the name and the version of every kind of dependency. It
// passes over a list of another shape, which can only hide files from a check.
func (p *nodePackage) dependencies() iter.Seq2[string, string] {
	return func(yield func(name, version string) bool) {
		for _, list := range []jsontext.Value{p.Dependencies, p.Dev, p.Optional, p.Peer} {
			var versions map[string]jsontext.Value
			if len(list) == 0 || json.Unmarshal(list, &versions, asNodeDoes()) != nil {
				continue
			}
			for name, quoted := range versions {
				version, _ := jsontext.AppendUnquote(nil, quoted) // The name counts without it.
				if !yield(name, string(version)) {
					return
				}
			}
		}
	}
}

// pnpmPatterns returns none for a file that holds only settings. It reads nodes
// rather than values, so that no alias is expanded.
func pnpmPatterns(m *manifest) ([]string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal(m.data, &document); err != nil {
		cause := strings.TrimPrefix(err.Error(), "yaml: ")
		position := ""
		if rest, hasLine := strings.CutPrefix(cause, "line "); hasLine {
			position, cause, _ = strings.Cut(":"+rest, ": ")
		}
		return nil, m.refuseAt(position, "this is not YAML: %s", cause).
			Then("correct it; YAML allows no tab in an indent")
	}
	wrongShape := func(at *yaml.Node) error {
		position := fmt.Sprintf(":%d:%d", at.Line, at.Column)
		return m.refuseAt(position, `"packages" must be a key with a list of patterns`).
			Then(`write it as packages: ["packages/*"], with each pattern in quotes`)
	}
	if len(document.Content) == 0 || isNull(document.Content[0]) {
		return nil, nil
	}
	top := document.Content[0]
	if top.Kind != yaml.MappingNode {
		return nil, wrongShape(top)
	}
	var patterns []string
	for i := 0; i < len(top.Content); i += 2 {
		list := resolved(top.Content[i+1])
		if top.Content[i].Value != "packages" || isNull(list) {
			continue
		}
		if list.Kind != yaml.SequenceNode || patterns != nil {
			return nil, wrongShape(list)
		}
		for _, item := range list.Content {
			// Without its quotes, "!docs" is a tag with no value.
			if item = resolved(item); item.Kind != yaml.ScalarNode || item.Value == "" {
				return nil, wrongShape(item)
			}
			patterns = append(patterns, item.Value)
		}
	}
	return patterns, nil
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }
