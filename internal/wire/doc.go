// Package wire carries the plugin protocol over gRPC. It turns calls on the plain types of package contract into the
// messages of plugin.proto, and back.
//
// Both sides use both halves. The core has a [Client] for each plugin, and a plugin runs a server from [NewServer].
// When a component opens another component, the roles are reversed: the plugin is the client, and the core serves.
//
// Read client.go first, and then server.go. Two more files save copying. With spill.go, large blocks of numbers go
// through a file. With remembered.go, a kernel is not sent the same point twice in a row.
package wire
