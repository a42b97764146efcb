package scaffold

import (
	"bytes"
	"errors"
	"io"
	"slices"

	"go.yaml.in/yaml/v3"
)

const (
	// Every pipeline of GitLab has these two stages, and none starts for them alone.
	firstStage, lastStage = ".pre", ".post"
	// usualStage is among those that a pipeline has if it declares none.
	usualStage = "test"
)

// landingStage picks a stage that starts a pipeline, from the text of a [GitLabMain].
// One that does not exist would stop every pipeline, so in doubt it gives lastStage.
func landingStage(main []byte) string {
	var config struct {
		Stages  []string
		Include yaml.Node
	}
	// A header may come first, as a document of its own.
	for documents := yaml.NewDecoder(bytes.NewReader(main)); ; {
		if err := documents.Decode(&config); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return lastStage
		}
	}
	hasUsualStages := config.Stages == nil && !includesOthers(&config.Include)
	if hasUsualStages || slices.Contains(config.Stages, usualStage) {
		return usualStage
	}
	for _, stage := range config.Stages {
		if stage != firstStage && stage != lastStage {
			return stage
		}
	}
	return lastStage
}

// includesOthers reports whether an include names more than our file. Another may declare the stages.
func includesOthers(include *yaml.Node) bool {
	isOurs := slices.Contains([]string{"", "local", gitlabFile, "/" + gitlabFile}, include.Value)
	return !isOurs || slices.ContainsFunc(include.Content, includesOthers)
}
