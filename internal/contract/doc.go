// Package contract has the plain Go types and interfaces of the plugin protocol. It does not link gRPC, so the chain
// and the machine can use it. Package wire carries these types between processes, and the public package plugin
// offers them to a plugin's author under the same names.
//
// Read component.go first, for what all components share, and then the file of any one kind. The prior of the seed
// texts is in prior.go, because both the core and some proposers draw from it.
package contract
