// Package windows tests what only Windows does. The tests need no git: the test binary stands in for git, sh and node.
// On Linux, make test-wine runs them under Wine.
package windows
