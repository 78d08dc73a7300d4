// Package team holds what a supervisor asks for. None of its operations is a command.
package team
