package home

import (
	"os"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/svc"
)

// ServiceAccount is the service's virtual account, which exists while the service is installed.
const ServiceAccount = `NT SERVICE\tagsync`

func shortFolder() string { return os.TempDir() }

// makePrivate replaces the folder's inherited rights with full control for this user, the system and the service.
func makePrivate(folder string) error {
	// The service would shut out the user who installed it, whose Terraform calls it.
	if managed, err := svc.IsWindowsService(); err == nil && managed {
		return nil
	}
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	granted := "D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;" + user.User.Sid.String() + ")"
	if service, _, _, err := windows.LookupSID("", ServiceAccount); err == nil {
		granted += "(A;OICI;FA;;;" + service.String() + ")"
	}
	descriptor, err := windows.SecurityDescriptorFromString(granted)
	if err != nil {
		return err
	}
	rights, _, err := descriptor.DACL()
	if err != nil {
		return err
	}
	return windows.SetNamedSecurityInfo(folder, windows.SE_FILE_OBJECT,
		windows.DACL_SECURITY_INFORMATION|windows.PROTECTED_DACL_SECURITY_INFORMATION, nil, nil, rights, nil)
}
