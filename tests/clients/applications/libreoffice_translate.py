"""Has a headless Writer translate a page with its own command, and save it. Runs on its Python."""

import subprocess
import sys
import time
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException

soffice, url, key, language, source, output = sys.argv[1:]
profile = Path("profile").resolve()
pipe = f"pipe,name=dragoman-{time.time_ns()};urp;"


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


def connect(office):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    while office.poll() is None:
        try:
            return resolver.resolve(f"uno:{pipe}StarOffice.ServiceManager")
        except NoConnectException:
            time.sleep(0.1)
    sys.exit("LibreOffice did not start")


command = [soffice, "--headless", f"-env:UserInstallation={profile.as_uri()}", f"--accept={pipe}"]
with subprocess.Popen(command) as office:
    create = connect(office).createInstance
    desktop = create("com.sun.star.frame.Desktop")
    try:
        options = create("com.sun.star.configuration.ConfigurationProvider")
        deepl = options.createInstanceWithArguments(
            "com.sun.star.configuration.ConfigurationUpdateAccess",
            properties(nodepath="/org.openoffice.Office.Linguistic/Translation/Deepl"),
        )
        deepl.ApiURL, deepl.AuthKey = url, key
        deepl.commitChanges()

        as_writer = properties(FilterName="HTML (StarWriter)")
        page = desktop.loadComponentFromURL(Path(source).resolve().as_uri(), "_blank", 0, as_writer)
        dispatch = create("com.sun.star.frame.DispatchHelper").executeDispatch
        frame = page.CurrentController.Frame
        dispatch(frame, ".uno:Translate", "", 0, properties(TargetLang=language))
        page.storeToURL(Path(output).resolve().as_uri(), as_writer)
        page.close(True)
    finally:
        desktop.terminate()
