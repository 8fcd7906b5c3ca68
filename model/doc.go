// Package model has no code of its own. Each folder below it simulates one real
// thing, and the tests here drive them together, as scenarios.
package model
