package page

import (
	"strings"

	"github.com/rmqsim/rmqsim/checker"
	"github.com/rmqsim/rmqsim/checker/diagnosis"
	"github.com/rmqsim/rmqsim/model/history"
)

// picture is porcupine's page for a violation, with a preface in the place of its legend.
func picture(h *history.History, d *diagnosis.Diagnosis) (string, error) {
	var page, preface strings.Builder
	if err := checker.Visualize(&page, h, d.Violation); err != nil {
		return "", err
	}
	err := templates().ExecuteTemplate(&preface, "picture.html", d)
	return strings.Replace(page.String(), "<body>", "<body>"+preface.String(), 1), err
}
