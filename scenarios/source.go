package scenarios

import "errors"

// Source is where a scenario is kept.
type Source struct {
	// Path is a file's path, or a built-in name. Either can be given to the command.
	Path    string `yaml:"path"`
	Builtin bool   `yaml:"builtin,omitempty"`
}

// Resolved is a scenario that needs no other file.
type Resolved struct {
	Name       string   `yaml:"name"`
	Source     Source   `yaml:"source"`
	Set        []string `yaml:"set,omitempty"`
	BrokerConf string   `yaml:"broker_conf,omitempty"`
}

var errPending = errors.New("the loader is not written yet")

func Find(names ...string) ([]Source, error)                       { return nil, errPending }
func Load(name string, o Options) (*Scenario, error)               { return nil, errPending }
func Parse(path string, data []byte, o Options) (*Scenario, error) { return nil, errPending }
func Init(dir, from string) (path string, err error)               { return "", errPending }
func (s Source) Name() string                                      { return s.Path }
func (s Source) Read() ([]byte, error)                             { return nil, errPending }
func (s Source) Load(o Options) (*Scenario, error)                 { return nil, errPending }
func (r *Resolved) Load(o Options) (*Scenario, error)              { return nil, errPending }
func (r *Resolved) LoadCurrent(o Options) (*Scenario, error)       { return nil, errPending }
